import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { applyFix } from "@/test/support/apply-fix";
import { ADAPTIVE, Agent, bound, changeDate, Transcript, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { referenceVerdicts } from "@/test/support/reference-api";
import { runCount } from "@/test/support/thoroughness";

const PASSWORD = "DB password: hunter2-FAKE";
const withPassword = () => new Agent({ system: [text(`You are a coding agent.\n${PASSWORD}\nToday is 2026-10-05.`)] });
const removePassword = (body) => (body.system[0].text = body.system[0].text.replace(`${PASSWORD}\n`, ""));
const addPlanMode = (body) => (body.system[0].text = `You are in plan mode.\n${body.system[0].text}`);
const acts = ({ findings }) =>
  findings.map(({ cause, kind, firstRequest, blocksLost }) => `${cause}:${kind} at ${firstRequest.index} lost ${blocksLost}`);

describe("one finding for each act", () => {
  test("a date and a password each have their own name, fix and blocks", async () => {
    const result = await judge(withPassword().turns(2).edit(changeDate).turns(3).edit(removePassword).turns(2));
    expect(acts(result)).toEqual(["system_changed:date at 2 lost 2", "system_changed:secret_removed at 5 lost 5"]);
    const [date, password] = result.findings;
    expect(date.fix.advice).toContain("taken out on purpose at turn 6");
    expect(password.fix.steps).toEqual([{ do: "drop_thinking", fromMessage: 0 }]);
    expect(JSON.stringify([date.fix, password.fix])).not.toContain("hunter2");
    expect(date.extraOutputTokens + password.extraOutputTokens).toBeCloseTo(result.report.cost.extraOutputTokens, -1);
  });

  test("also in one request, where no fix sends the password again", async () => {
    const agent = withPassword().turns(2).edit(changeDate).edit(removePassword).turn();
    const { findings } = await judge(agent);
    expect(findings.map(({ kind }) => kind).sort()).toEqual(["date", "secret_removed"]);
    expect(findings.flatMap(({ fix }) => fix.steps.map((step) => step.do))).toEqual(["drop_thinking", "drop_thinking"]);
  });

  test("a tool that is added and one that is removed", async () => {
    const agent = new Agent()
      .turns(2)
      .edit((body) => body.tools.push(tool("db_query")))
      .turns(2);
    const { findings } = await judge(agent.edit((body) => body.tools.splice(1, 1)).turn());
    expect(findings.map(({ kind, fix }) => [kind, fix.steps[1].message.content[0].type])).toEqual([
      ["added", "tool_addition"],
      ["removed", "tool_removal"],
    ]);
  });

  test("an edit that is taken back is not blamed for older blocks", async () => {
    const agent = new Agent().turn().edit(changeDate).turn();
    const before = agent.body.system[0].text;
    agent
      .edit(addPlanMode)
      .turn()
      .edit((body) => (body.system[0].text = before))
      .turn();
    const { findings } = await judge(agent);
    expect(findings.map(({ firstRequest, blocksLost }) => [firstRequest.index, blocksLost])).toEqual([
      [1, 1],
      [2, 2],
      [3, 1],
    ]);
  });

  test("a value that is rendered anew is one act, whatever it looks like", async () => {
    const agent = new Agent();
    for (const id of ["7f3a9c", "b81d04", "104233", "992101", "c0ffee"])
      agent.edit((body) => (body.system = `You are run ${id} of the agent.`)).turn();
    expect(acts(await judge(agent))).toEqual(["system_changed:id at 1 lost 4"]);
  });

  test("a session is stuck on the edit that it did not survive", async () => {
    const agent = new Agent({ thinking: ADAPTIVE })
      .turns(2)
      .edit(changeDate)
      .fail(bound("messages.1.content.0"))
      .strip(1, 3)
      .turns(2);
    const { findings } = await judge(agent.edit(addPlanMode).fail(bound("messages.5.content.0")));
    expect(findings.map(({ kind, stuck, blocksLost }) => [kind, stuck, blocksLost])).toEqual([
      ["extended", true, 2],
      ["date", false, 2],
      ["after_400", false, 2],
    ]);
  });

  test("the second change of a date has the second date for its fix", async () => {
    const { examination, findings } = await judge(new Agent().turn().edit(changeDate).turn().edit(changeDate).turn());
    const fixes = [0, 1].map(
      (editIndex) => answerQuery(examination, { kind: "edit", editIndex }).fix.snippet.match(/2026-10-\d\d/)[0],
    );
    expect([findings.length, fixes]).toEqual([1, ["2026-10-06", "2026-10-07"]]);
  });
});

describe("two acts in one request", () => {
  const PROMPT = "You are a coding agent.\nNever push to main.\nCwd: /srv/shop\nToday is 2026-10-05.";
  const started = () => new Agent({ system: [text(PROMPT)] }).turns(2);
  const replace = (from, to) => (body) => (body.system[0].text = body.system[0].text.replace(from, to));
  const kindsOf = async (agent) => (await judge(agent.turn())).findings.map(({ kind }) => kind).sort();

  test.each([
    ["a new instruction", addPlanMode, "extended"],
    ["a line that is taken out", replace("Never push to main.\n", ""), "excised"],
    ["a new block", (body) => body.system.push(text("Answer in French.")), "extended"],
  ])("a date and %s", async (_, edit, kind) => {
    expect(await kindsOf(started().edit(changeDate).edit(edit))).toEqual(["date", kind].sort());
  });

  test("a date and a folder that are rendered anew together are one", async () => {
    expect(await kindsOf(started().edit(changeDate).edit(replace("/srv/shop", "/opt/billing")))).toEqual(["reworded"]);
  });

  test("a shuffled schema list and a new tool", async () => {
    const agent = new Agent().edit((body) => (body.tools[0].input_schema.required = ["a", "b"])).turns(2);
    agent.body.tools[0].input_schema.required.reverse();
    agent.body.tools.push(tool("deploy"));
    const { findings } = await judge(agent.turn());
    expect(findings.map(({ kind }) => kind).sort()).toEqual(["added", "schema_shuffled"]);
    expect(findings.map(({ fix }) => fix.snippet).join()).not.toContain("read_file");
  });
});

describe("a finding with several edits", () => {
  test("has a snippet for each, and steps for the leading one", async () => {
    const agent = new Agent({ tools: ["read_file", "run_tests", "deploy"].map((name) => tool(name)) });
    for (const _ of [3, 5]) agent.turns(2).edit((body) => body.tools.pop());
    const [{ fix }] = (await judge(agent.turn())).findings;
    expect(fix.snippet).toMatch(/At turn 3.*deploy.*At turn 5.*run_tests/s);
    expect(JSON.stringify(fix.steps)).not.toContain("run_tests");
  });

  test("has one example where they are many", async () => {
    const agent = new Agent();
    for (const name of "abcdefg") agent.turn().edit((body) => body.tools.push(tool(`tool_${name}`)));
    const [{ fix }] = (await judge(agent.turn())).findings;
    expect([fix.snippet.match(/"tool_addition"/g).length, fix.advice]).toEqual([1, expect.stringContaining("for turn 2")]);
  });
});

describe("text that a later turn takes out", () => {
  const KEY = "sk-FAKE-0123456789";
  const inSystem = (body, words) => (body.system = words);
  const inFirstMessage = (body, words) => (body.messages[0].content = words);
  const inTool = (body, words) => (body.tools[0].description = words);
  const play = (write, versions) => {
    const agent = new Agent();
    for (const words of versions) agent.edit((body) => write(body, words)).turns(2);
    return judge(agent);
  };

  test.each([
    [
      "on the line of a date",
      inSystem,
      [`Today is 2026-10-05. Use ${KEY} to log in.`, `Today is 2026-10-06. Use ${KEY} to log in.`, "Today is 2026-10-06."],
    ],
    ["that was added", inSystem, ["Be brief.", `Be brief.\nLog in with ${KEY}`, "Be brief."]],
    ["in a tool", inTool, ["Reads a file.", `Reads a file. Send ${KEY} with it.`, "Reads a file."]],
    [
      "that is redacted",
      inFirstMessage,
      ["Mail me at FAKE@example.com soon.", "Mail me at FAKE@example.com today.", "Mail me at [email] today."],
    ],
  ])("is in no fix, if it is a secret %s", async (_, write, versions) => {
    const { findings, examination } = await play(write, versions);
    const fixesOfMarks = [0, 1].map((editIndex) => answerQuery(examination, { kind: "edit", editIndex }).fix);
    expect(findings).toHaveLength(2);
    expect(JSON.stringify([findings.map(({ fix }) => fix), fixesOfMarks])).not.toContain("FAKE");
  });

  test("is mentioned by the fix that would go on sending it", async () => {
    const { findings } = await play(inSystem, ["Be brief.", "Be brief.\nYou may deploy to production.", "Be brief."]);
    expect(findings[0].fix.advice).toContain("Text was taken out at turn 5");
  });

  test("is no secret where a tool only asks for one", async () => {
    const login = tool("login", { description: "The password is required." });
    login.input_schema.properties = { password: { type: "string" } };
    const agent = new Agent({ tools: [tool("read_file"), login] }).turns(2);
    agent.edit((body) => (body.tools[1].input_schema.properties = {})).turn();
    const { findings } = await judge(agent.edit((body) => body.tools.pop()).turn());
    expect(findings.map(({ kind }) => kind)).toEqual(["edited", "removed"]);
  });
});

describe("the sentence about secrets", () => {
  const cleared = (result: string) =>
    judge(
      new Agent()
        .turn()
        .edit((body) => (body.messages[2].content[0].content = result))
        .turn()
        .edit((body) => (body.messages[2].content[0].content = "[cleared]"))
        .turn(),
    );

  test("appears where one was taken out, and nowhere else", async () => {
    const padding = "A line of a long file.\n".repeat(40);
    expect((await cleared(`${padding}api_key = FAKE12345678`)).findings[0].fix.advice).toContain("looks like a secret");
    expect((await cleared(padding)).findings[0].fix.advice).not.toMatch(/secret|on purpose/);
  });
});

describe("all fixes of a report", () => {
  const HABITS = {
    date: changeDate,
    password: removePassword,
    addTool: (body) => body.tools.push(tool("deploy")),
    clearResult: (body) => (body.messages.at(-3).content[0].content = "[cleared]"),
    reorderInput: (body) => (body.messages.at(-4).content[1].input.lines = "40"),
    secretInResult: (body) => (body.messages.at(-5).content[0].content = "Config read.\nDone."),
    trim: (body) => body.messages.splice(1, 2),
  };

  function playHabits(names: string[], model: string) {
    const agent = withPassword()
      .edit((body) => (body.model = model))
      .turns(3);
    agent.messages.at(-1).content[0].content = "Config read.\napi_key = FAKE12345678\nDone.";
    agent.turns(2);
    for (const name of Object.keys(HABITS).filter((own) => names.includes(own))) HABITS[name](agent.body);
    return agent.turn();
  }

  test("can be applied at once, in any order: the API accepts the request, no block fails, and no secret comes back", async () => {
    const names = fc.subarray(Object.keys(HABITS), { minLength: 2 });
    const model = fc.constantFrom("claude-fable-5-1", "claude-opus-5-5", "claude-sonnet-5-6");
    const property = fc.asyncProperty(
      names,
      model,
      fc.array(fc.nat(), { minLength: 8, maxLength: 8 }),
      async (names, model, ranks) => {
        const { log } = playHabits(names, model);
        const { findings } = await judge(String(log));
        const past = log.records.slice(0, -1);
        const accepted = { body: past.at(-1).request.body, reply: past.at(-1).response.body.content };
        const fixes = findings
          .map(({ fix }, index) => ({ fix, rank: ranks[index] }))
          .sort((a, b) => a.rank - b.rank)
          .map(({ fix }) => fix);
        const body = applyFix(
          fixes.flatMap(({ steps }) => steps),
          log.records.at(-1).request.body,
          accepted,
        );

        expect(Boolean(body.compaction && body.context_management), "compaction beside context_management").toBe(false);
        if (names.includes("password")) expect(JSON.stringify(body)).not.toContain("hunter2");
        if (names.includes("secretInResult")) expect(JSON.stringify(body)).not.toContain("FAKE12345678");
        const betas = ["thinking-binding-controls-2026-08-01", ...fixes.flatMap(({ betaHeaders }) => betaHeaders)];
        const next = Object.assign(new Agent({}, Object.assign(new Transcript(), { records: past, clock: log.clock })), {
          request: { headers: { "anthropic-beta": betas.join() } },
        });
        next.send(undefined, body);
        const { report } = await judge(next);
        expect(
          report.findings.filter(({ severity }) => severity === "break" || severity === "lint").map(({ message }) => message),
        ).toEqual([]);
        expect(
          referenceVerdicts(past)
            .at(-1)
            .filter((verdict) => verdict !== "valid"),
        ).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 20261229, numRuns: runCount(150) });
  });

  test("that clear old results and summarise share one `context_management`, also across conversations", async () => {
    const clearing = new Agent().turns(3).edit(HABITS.clearResult).turn();
    new Agent({ system: "Another agent." }, clearing.log).turns(3).edit(HABITS.trim).turn();
    const { findings } = await judge(clearing);
    const edits = [{ type: "clear_tool_uses_20250919" }, { type: "compact_20260112" }];
    expect(findings.map(({ fix }) => fix.steps[1])).toEqual(
      Array(2).fill({ do: "set", fields: { context_management: { edits } } }),
    );
  });
});
