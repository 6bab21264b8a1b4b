import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { buildSummary } from "@/lib/report/build-summary";
import { ADAPTIVE, Agent, bound, changeDate, DROP_BLOCK, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

describe("causes", () => {
  test("the headline counts a cause once, however many conversations show it", async () => {
    const main = new Agent().turns(2).edit(changeDate).turn();
    new Agent({}, main.log).turns(2).edit(changeDate).turn();
    new Agent({}, main.log)
      .turn()
      .edit((b) => b.tools.pop())
      .turn();
    const { view } = await judge(main);
    expect(view.headline[0]).toMatch(
      /^In conversation 1 of 3 .*The date in.* The same cause shows in 1 other conversation\. There is 1 more cause\.$/,
    );
  });

  test("a reply that its first replay reorders was reshaped", async () => {
    const agent = new Agent();
    agent.turn({ content: [text("Looking."), agent.thinking(), agent.call()] }).edit((b) => b.messages[1].content.shift());
    expect((await judge(agent.turn())).findings).toMatchObject([{ cause: "reply_reshaped", blocksLost: 1 }]);
  });

  test("a reply reshaped after its last block is a note", async () => {
    const { report } = await judge(
      new Agent()
        .turn()
        .edit((b) => (b.messages[1].content[1].input.lines = 1))
        .turns(2),
    );
    expect(report.findings).toMatchObject([{ cause: "reply_reshaped", severity: "note", blocksLost: 0 }]);
  });

  test("two independent edits are two findings, and a repeated one is one", async () => {
    const agent = new Agent()
      .turn()
      .edit(changeDate)
      .turn()
      .edit(changeDate)
      .edit((b) => b.tools.pop())
      .turn();
    expect((await judge(agent)).findings).toMatchObject([
      { cause: "system_changed", occurrences: 2, blocksLost: 2, firstRequest: { index: 1 } },
      { cause: "tools_changed", occurrences: 1, blocksLost: 2, firstRequest: { index: 2 } },
    ]);
  });

  test("the same edit has one fingerprint in any session, with no text from the log", async () => {
    const summaries = ["deploy", "rollback"].map(async (name) =>
      buildSummary(
        (
          await judge(
            new Agent()
              .turn()
              .edit((b) => b.tools.push(tool(name)))
              .turn(),
          )
        ).examination,
      ),
    );
    for (const { causes } of await Promise.all(summaries))
      expect(causes).toMatchObject([{ fingerprint: "tools_changed:added", label: "A tool was added" }]);
  });
});

describe("fixes", () => {
  const fixOf = async (body, change, url) => {
    const agent = new Agent(body);
    agent.request.url = url;
    return (await judge(agent.turn().edit(change).turn())).findings[0].fix;
  };
  const json = (snippet) => JSON.parse(snippet.split(/^\/\/.*$/m).at(-1));
  const addTool = (b) => b.tools.push(tool("deploy"));

  test("move the changed line into a message that the model takes", async () => {
    expect(json((await fixOf({}, changeDate)).snippet)).toEqual({ role: "system", content: "Today is 2026-10-06." });
    expect(json((await fixOf({ model: "claude-sonnet-4-6" }, changeDate)).snippet)).toEqual(text("Today is 2026-10-06."));
  });

  test.each([
    ["a reminder", (b) => b.messages[0].content.pop()],
    ["an effort", (b) => (b.output_config = { effort: "low" })],
  ])("offer no system-role message for %s to a model that takes none", async (_, change) => {
    const agent = new Agent({ model: "claude-sonnet-4-6" }).edit((b) => b.messages[0].content.push(text("Be brief.")));
    expect((await judge(agent.turn().edit(change).turn())).report.findings).toMatchObject([
      { fix: { snippet: null, betaHeaders: [] } },
    ]);
  });

  test("add the tool that came and withdraw the one that went, and no other", async () => {
    const { content } = json((await fixOf({}, (b) => (b.tools[1] = tool("deploy")))).snippet);
    expect(content).toMatchObject([
      { type: "tool_addition", tool: { definition: { name: "deploy" } } },
      { type: "tool_removal", tool: { name: "run_tests" } },
    ]);
  });

  test("define a tool inline where the platform allows it, else defer it", async () => {
    const [direct, bedrock] = [
      await fixOf({}, addTool),
      await fixOf({}, addTool, "https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-fable-5-1/invoke"),
    ];
    expect([direct.betaHeaders, json(direct.snippet).content[0].tool]).toEqual([
      ["inline-tools-2026-09-15"],
      { type: "tool_definition", definition: tool("deploy") },
    ]);
    expect([bedrock.betaHeaders, json(bedrock.snippet).content[0].tool]).toEqual([
      ["mid-conversation-tool-changes-2026-07-01"],
      { type: "tool_reference", name: "deploy" },
    ]);
  });

  test.each([
    ["claude-fable-5-1", "adaptive", true],
    ["claude-sonnet-5-5", "between_tools", false],
    ["claude-haiku-5-5", "disabled", false],
  ])("on %s with %s thinking, drop_block is a rescue: %s", async (model, type, offered) => {
    const { findings } = await judge(
      new Agent({ model, thinking: { type } }).turn().edit(changeDate).fail(bound("messages.1.content.0")),
    );
    expect(findings[0].fix.rescue.includes('to "drop_block"')).toBe(offered);
  });

  test("have no rescue for a conversation that got going again, or never stuck", async () => {
    const edited = () => new Agent({ thinking: ADAPTIVE }).turn().edit(changeDate);
    const retried = edited()
      .fail(bound("messages.1.content.0"))
      .edit((b) => (b.thinking = DROP_BLOCK));
    for (const agent of [edited(), retried]) expect((await judge(agent.turn())).findings[0].fix.rescue).toBeNull();
  });
});

test.each([
  ["compaction", (agent) => agent.edit((b) => b.messages.splice(1, 2))],
  ["late_tool", (agent) => agent.edit((b) => b.tools.push(tool("deploy")))],
  ["instruction_change", (agent) => agent.edit((b) => b.messages.push({ role: "system", content: "Read-only mode." }))],
  ["long_tool_loop", (agent) => agent.turns(9)],
  [
    "model_round_trip",
    (agent) =>
      agent
        .edit((b) => (b.model = "claude-opus-5"))
        .turn()
        .edit((b) => (b.model = "claude-fable-5-1")),
  ],
  ["resume", (agent) => agent.edit(() => (agent.log.clock += 3_600_000))],
])("a session covers the situation %s and no other", async (id, play) => {
  const { situations } = (await judge(play(new Agent().turns(2)).turn())).report;
  expect(situations.filter(({ covered }) => covered).map((situation) => situation.id)).toEqual([id]);
});

test("a rewritten first message and a later cut are two edits, and no summary", async () => {
  const agent = new Agent().turns(3);
  agent.messages[0].content[0].text = "Something else entirely.";
  agent.turn().edit((body) => body.messages.splice(1, 2));
  expect((await judge(agent.turn())).causes.sort()).toEqual(["first_message_changed", "history_truncated"]);
});

test("a damaged signature is shown against the one that came", async () => {
  const agent = new Agent().turn().edit((b) => (b.messages[1].content[0].signature += "tail"));
  const { changes } = answerQuery((await judge(agent.fail("Overloaded", 529))).examination, { kind: "edit", editIndex: 0 });
  expect(changes[0].segments).toContainEqual({ kind: "added", text: "tail" });
});
