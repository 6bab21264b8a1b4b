import { describe, expect, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { chooseFramework, collectClues, detectSender, FRAMEWORK_IDS, MANIFESTS } from "@/lib/recipes/frameworks";
import { listFrameworksWithRecipe } from "@/lib/recipes/recipes";
import { limitView } from "@/lib/report/share/limited-view";
import { ADAPTIVE, Agent, bound, changeDate, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const SDK = "Anthropic/Python 1.4.0";
const LITELLM = "litellm/1.82.6";
const BOTO3 = "Boto3/1.43.65 md/Botocore#1.43.65 ua/2.1 os/linux lang/python#3.12.12 cfg/retry-mode#legacy Botocore/1.43.65";
const CONVERSE = "https://bedrock-runtime.us-east-1.amazonaws.com/model/us.anthropic.claude-fable-5-1/converse";

function createAgent(userAgent, request = {}) {
  const agent = new Agent({ thinking: ADAPTIVE });
  agent.request = { ...request, headers: { "user-agent": userAgent, ...request.headers } };
  return agent;
}

/** The same agent with the key order of LiteLLM's `acreate`. */
function createAcreateAgent(request) {
  const agent = createAgent(LITELLM, request);
  const { messages, max_tokens } = agent.body;
  agent.body = { messages, max_tokens, ...agent.body };
  return agent;
}

const findAfter = async (agent, edit) => (await judge(agent.turns(2).edit(edit).turn())).findings[0];
const removeTool = (body) => body.tools.pop();
const cutTurns = (body) => body.messages.splice(1, 2);

describe("the sender of a request", () => {
  const detect = (userAgent, { format = "jsonl", url = null, headers = {}, keys = ["model"] } = {}) =>
    detectSender(
      collectClues(
        { format, url, headers: { "user-agent": userAgent, ...headers } },
        Object.fromEntries(keys.map((key) => [key, null])),
      ),
    );

  test.each([
    [SDK, {}, "anthropic-python"],
    ["AsyncAnthropicBedrock/Python 0.86.0", {}, "anthropic-python"],
    [SDK, { headers: { "x-stainless-helper": "BetaToolRunner" } }, "anthropic-python"],
    [SDK, { keys: ["model", "stream", "max_tokens", "messages", "system"] }, "anthropic-python"],
    [SDK, { format: "litellm" }, "anthropic-python"],
    [LITELLM, { url: CONVERSE }, "litellm"],
    [BOTO3, { url: CONVERSE }, "boto3-converse"],
    [BOTO3, { url: CONVERSE.replace("converse", "invoke") }, "boto3-invoke"],
    [`${BOTO3} strands-agents`, { url: CONVERSE }, "strands"],
    [`${BOTO3} x-client-framework:langchain-aws`, { url: CONVERSE }, "langchain-python"],
    ["langchain-anthropic/1.3.5", {}, "langchain-python"],
    ["pydantic-ai/2.33.0", {}, "pydantic-ai"],
    ["python-httpx/0.28.1", {}, undefined],
  ])("%s with %j is Python's %s", (userAgent, clues, framework) => {
    expect(detect(userAgent, clues)).toEqual({ framework, language: "python" });
  });

  test("Strands for JavaScript is not taken for Python's", () => {
    expect(detect("aws-sdk-js/3.900.0 lang/js md/nodejs#22 strands-agents-ts-sdk", { url: CONVERSE })).toEqual({});
  });

  test("LiteLLM's log without headers gets its recipes, unless another framework is asked for", () => {
    const sender = detect(undefined, { format: "litellm" });
    expect(chooseFramework(undefined, sender)).toBe("litellm");
    expect(chooseFramework("ai-sdk", sender)).toBe("ai-sdk");
  });

  test("a Python log gets no JavaScript, whatever is asked for", () => {
    for (const wanted of FRAMEWORK_IDS) expect(MANIFESTS[chooseFramework(wanted, detect(SDK))].language).toBe("python");
    expect(chooseFramework("langchain", detect(SDK))).toBe("langchain-python");
    const offered = listFrameworksWithRecipe({ recipeTopics: ["tools"], language: "python" });
    expect(new Set(offered.map((id) => MANIFESTS[id].language))).toEqual(new Set(["python"]));
  });
});

describe("a snippet", () => {
  test("in Python has Python's constants, and leaves strings as they are", async () => {
    const schema = { type: "object", properties: { "is null": { enum: [null, "true,\nfalse", false] } } };
    const { fix } = await findAfter(createAgent(SDK), (body) => body.tools.push(tool("a", { input_schema: schema })));
    expect(fix.snippet.replace(/\s+/g, " ")).toContain('"is null": { "enum": [ None, "true,\\nfalse", False ] }');
  });

  test("for Converse has its shapes and places", async () => {
    const settings = { top_p: 0.5, tool_choice: { type: "any" }, thinking: { type: "enabled", budget_tokens: 2000 } };
    const agent = createAgent(BOTO3, { url: CONVERSE }).edit((body) => Object.assign(body, settings));
    const { report } = await judge(agent.turn(), "claude-fable-5-1");
    const paragraphs = report.findings.flatMap(({ fix }) => fix?.snippet?.split("\n\n") ?? []);
    expect(paragraphs.map((paragraph) => paragraph.replace(/\s+/g, " "))).toEqual(
      expect.arrayContaining([
        '# Add to the end of the newest user message, and keep it there { "text": "Answer by calling one of the tools." }',
        '# In toolConfig { "toolChoice": { "auto": {} } }',
        '# In additionalModelRequestFields { "thinking": { "type": "adaptive" } }',
        "# Leave out inferenceConfig.topP",
      ]),
    );
  });

  test("for several turns of a Python log has no JavaScript", async () => {
    const addTool = (name) => (body) => body.tools.push(tool(name, { strict: true }));
    const { findings } = await judge(createAgent(SDK).turn().edit(addTool("a")).turn().edit(addTool("b")).turn());
    expect(findings[0].fix.snippet).toMatch(/^# At turn 2\n.*"strict": True.*# At turn 3/s);
    expect(findings[0].fix.snippet).not.toMatch(/^\/\/|true/m);
    expect(findings[0].fix.advice).toContain("`betas`");
  });

  test("is in Converse's shape for boto3, and not for a library that hides that shape", async () => {
    expect((await findAfter(createAgent(BOTO3, { url: CONVERSE }), changeDate)).fix.snippet).not.toContain('"type"');
    expect((await findAfter(createAgent(LITELLM, { url: CONVERSE }), changeDate)).fix.snippet).toContain('"type": "text"');
  });
});

describe("LiteLLM", () => {
  test("`completion` is never told to append a system-role message, and `acreate` is", async () => {
    const translated = await findAfter(createAgent(LITELLM), changeDate);
    expect(translated.fix.steps.map((step) => step.do)).toEqual(["resend", "add_to_user"]);
    expect(translated.fix.advice).toContain("LiteLLM's `completion` moves system-role messages");
    expect(translated.fix.advice).toMatch(/^With tools, LiteLLM's `completion` will also reorder thinking/);
    // The date is in the agent's own prompt.
    expect(translated.message).not.toContain("LiteLLM");
    expect(translated.recipes[0].cautions.join()).not.toContain("cannot use");

    const passedThrough = await findAfter(createAcreateAgent(), changeDate);
    expect(passedThrough.fix.steps.map((step) => step.do)).toEqual(["resend", "append"]);
  });

  test("a block that is added to `system` is blamed on `completion` alone, at every share level", async () => {
    const addBlock = (body) => body.system.push(text("Searches used: 2."));
    const { view, findings } = await judge(createAgent(LITELLM).turn().edit(addBlock).turn());
    expect(findings[0].message).toContain("most likely LiteLLM's edit");
    expect(findings[0].fix.advice).toContain("litellm.anthropic.messages.acreate");
    const limited = limitView(view, "structure", BUILT_IN_MODELS);
    expect(limited.findings[0]).toMatchObject({ language: "python", framework: "litellm", isClientEdit: true });
    expect(limited.findings[0].message).toContain("most likely LiteLLM's edit");
    expect(JSON.stringify(limited)).not.toMatch(/Searches used|1\.82/);

    for (const agent of [createAcreateAgent(), createAgent(SDK)])
      expect((await findAfter(agent, addBlock)).message).not.toContain("LiteLLM");
  });

  test("thinking that is gathered at the start of a reply is blamed on it", async () => {
    const agent = createAgent(LITELLM);
    agent.turn({ content: [agent.thinking(), text("Looking."), agent.thinking(), agent.call()] });
    agent.messages[1].content = [0, 2, 1, 3].map((index) => agent.messages[1].content[index]);
    const [{ message, fix, recipes }] = (await judge(agent.turn())).findings;
    expect(message).toContain("This is LiteLLM's edit");
    expect(fix.advice).toMatch(/^Call `litellm.anthropic.messages.acreate`/);
    expect(recipes).toMatchObject([{ topic: "reply-order" }]);
  });

  test("thinking that is left out may be its doing, and the general fix still follows", async () => {
    const [{ message, fix }] = (await judge(createAgent(LITELLM).turn().strip(1).turn())).findings;
    expect(message).toContain("This may be LiteLLM's edit");
    expect(fix.advice).toMatch(/acreate.*Send every thinking block back/);
  });

  test("its dummy tool is named", async () => {
    const { message, fix } = await findAfter(createAgent(LITELLM), (body) => body.tools.splice(0, 2, tool("dummy_tool")));
    expect(message).toContain("`dummy_tool` is LiteLLM's");
    expect(fix.steps).toEqual([{ do: "resend", part: "tools" }]);
  });

  test("a secret that was removed stays removed", async () => {
    const agent = createAgent(LITELLM).edit((body) => body.system.push(text(`The key is sk-ant-api03-${"aB3x".repeat(12)}`)));
    const { kind, message, fix } = await findAfter(agent, (body) => body.system.pop());
    expect(kind).toBe("secret_removed");
    expect(message).not.toContain("LiteLLM");
    expect(fix.steps.map((step) => step.do)).toEqual(["drop_thinking"]);
  });

  test.each([
    ["`completion`", () => createAgent(LITELLM)],
    ["`acreate`", () => createAcreateAgent()],
    ["a client of its proxy", () => createAgent("ai-sdk/anthropic/3.0.0", { headers: { "x-litellm-session-id": "s1" } })],
  ])("no fix for %s needs a beta header that it drops", async (_, create) => {
    const tools = await findAfter(create(), removeTool);
    expect(tools.fix).toMatchObject({ betaHeaders: [], advice: expect.stringContaining("LiteLLM") });
    expect((await findAfter(create(), cutTurns)).fix.betaHeaders).toEqual([BETAS.thresholdCompaction]);
    const stuck = await judge(create().turn().edit(changeDate).fail(bound("messages.1.content.0")));
    expect(stuck.findings[0].fix.rescue).toContain("drop_block would not help");
  });

  test("a recipe of its proxy's client warns of the header that would be dropped", async () => {
    const agent = createAgent("ai-sdk/anthropic/3.0.0", { headers: { "x-litellm-session-id": "s1" } });
    const { recipes } = await findAfter(agent, removeTool);
    expect(recipes[0].cautions[0]).toMatch(/^This recipe uses tool changes in messages/);
  });

  test("a header that it is seen to send counts as passing", async () => {
    const agent = createAcreateAgent({ headers: { "anthropic-beta": BETAS.toolChanges } });
    expect((await findAfter(agent, removeTool)).fix.betaHeaders).toEqual([BETAS.toolChanges]);
  });

  test("a missing header is not answered with advice to send it", async () => {
    const agent = createAcreateAgent();
    agent.messages.push({ role: "system", clear_at: "next_user_message", content: "Be brief." });
    const { findings } = await judge(agent.fail("messages.1.clear_at: Extra inputs are not permitted"));
    expect(findings[0]).toMatchObject({ cause: "beta_header_missing", message: expect.stringContaining("LiteLLM drops") });
    expect(findings[0].fix.advice).toMatch(/^Upgrade LiteLLM/);
  });
});

test("Strands' window is named, in words that say they were not run", async () => {
  const { message, fix, recipes } = await findAfter(createAgent(`${BOTO3} strands-agents`, { url: CONVERSE }), cutTurns);
  expect(message).toContain("the last 40 messages");
  expect(fix.advice).toContain("NullConversationManager");
  expect(recipes).toMatchObject([{ framework: "strands", code: null, ranOn: null, readFrom: "strands-agents 1.40.0" }]);
});

test("a cut on InvokeModel is offered the compaction that it has, and told where the header goes", async () => {
  const { fix } = await findAfter(createAgent(BOTO3, { url: CONVERSE.replace("converse", "invoke") }), cutTurns);
  expect(fix).toMatchObject({ betaHeaders: [BETAS.thresholdCompaction], advice: expect.stringContaining("`anthropic_beta`") });
});

test("no fix for Converse uses compaction or turns tool use off", async () => {
  const clearAndCut = createAgent(BOTO3, { url: CONVERSE }).turns(3);
  clearAndCut.messages[4].content[0].content = "[cleared]";
  const { findings } = await judge(clearAndCut.turn().edit(cutTurns).turn());
  expect(findings.map(({ cause }) => cause)).toEqual(["tool_result_changed", "history_truncated"]);
  expect(JSON.stringify(findings.map(({ fix }) => fix.steps))).not.toContain("compact");

  const emptied = await findAfter(createAgent(BOTO3, { url: CONVERSE }), (body) => body.tools.splice(0));
  expect(emptied.fix.steps.map((step) => step.do)).toEqual(["resend", "add_to_user"]);
});
