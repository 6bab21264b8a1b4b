import { describe, expect, test } from "vitest";
import { buildSummary } from "@/lib/report/build-summary";
import { ADAPTIVE, Agent, bound, changeDate, image, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const REMINDER = "<system-reminder>Keep the to-do list current.</system-reminder>";

/** Four turns with an image, a reminder and a system-role message in their past. */
function seasoned() {
  const agent = new Agent().turn().edit((b) => b.messages[2].content.push(text(REMINDER), image("AAAA")));
  return agent.turn({ content: [agent.thinking(), text("I will read the tests next."), agent.call()] }).turns(2);
}

describe("causes", () => {
  test.each([
    ["system_changed", "system.0.text", 4, "The date in the system prompt changed", changeDate],
    ["tools_changed", "tools.2", 4, 'The tool "deploy" was added', (b) => b.tools.push(tool("deploy"))],
    ["tools_changed", "tools", 4, "2 tools became 0", (b) => delete b.tools],
    [
      "tools_changed",
      "tools.0.description",
      4,
      'The description of the tool "read_file" changed',
      (b) => (b.tools[0].description = "Reads."),
    ],
    [
      "first_message_changed",
      "messages.0.content.0.text",
      4,
      "Text was added to the first message",
      (b) => (b.messages[0].content[0].text += " On main."),
    ],
    [
      "tool_result_changed",
      "messages.4.content.0.content",
      2,
      "An old tool result was cleared",
      (b) => (b.messages[4].content[0].content = "[cleared]"),
    ],
    [
      "tool_result_changed",
      "messages.4.content.0.content",
      2,
      "An old tool result was shortened",
      (b) => (b.messages[4].content[0].content = `${b.messages[4].content[0].content.slice(0, 60)} [truncated]`),
    ],
    [
      "tool_input_changed",
      "messages.1.content.1.input.lines",
      3,
      "A counter or other number in an old tool call's input changed",
      (b) => (b.messages[1].content[1].input.lines = 80),
    ],
    [
      "media_changed",
      "messages.2.content.2.source.data",
      3,
      "An image or document was re-encoded or replaced",
      (b) => (b.messages[2].content[2] = image("BBBB")),
    ],
    ["media_changed", "messages.2.content.2", 3, "An image or document was removed", (b) => b.messages[2].content.pop()],
    [
      "reminder_removed",
      "messages.2.content.1",
      3,
      "A reminder in a user message was removed",
      (b) => b.messages[2].content.splice(1, 1),
    ],
    [
      "content_inserted",
      "messages.4.content.1",
      2,
      "Content was inserted into the past",
      (b) => b.messages[4].content.push(text("Remember the changelog.")),
    ],
    [
      "message_edited",
      "messages.3.content.1.text",
      2,
      "An earlier message changed",
      (b) => (b.messages[3].content[1].text = "Let me look at the specs now."),
    ],
    ["history_truncated", "messages.1", 2, "2 turns were cut from the start of the history", (b) => b.messages.splice(1, 4)],
    [
      "history_summarised",
      "messages.0.content",
      2,
      "2 turns were replaced by a summary at the start of the history",
      (b) => b.messages.splice(0, 5, { role: "user", content: "Summary: two files were read." }),
    ],
    ["turns_removed", "messages.3", 2, "1 turn was removed from the middle of the history", (b) => b.messages.splice(3, 2)],
  ])("%s at %s costs %i blocks: %s", async (cause, path, blocksLost, label, change) => {
    const { findings } = await judge(seasoned().edit(change).turns(2));
    expect(findings).toMatchObject([
      { cause, path, blocksLost, label, severity: "break", occurrences: 1, firstRequest: { index: 4 } },
    ]);
    expect(findings[0].fix?.advice).toBeTruthy();
  });

  test.each([
    ["reminder_removed", "loses a block", ["900 tokens left"], '"content": "Batch your calls."'],
    ["message_edited", "loses a block and changes another", ["800 tokens left"], "Correction: 800 tokens left"],
  ])("%s where a system-role message %s", async (cause, _, left, fix) => {
    const agent = new Agent().turn();
    agent.messages.push({ role: "system", content: ["900 tokens left", "Batch your calls."].map(text) });
    const { findings } = await judge(
      agent
        .turn()
        .edit((b) => (b.messages[3].content = left.map(text)))
        .turn(),
    );
    expect(findings).toMatchObject([{ cause, blocksLost: 1, fix: { snippet: expect.stringContaining(fix) } }]);
  });

  test("the headline counts a cause once, however many conversations show it", async () => {
    const main = new Agent().turns(2).edit(changeDate).turn();
    new Agent({}, main.log).turns(2).edit(changeDate).turn();
    new Agent({}, main.log)
      .turn()
      .edit((b) => b.tools.pop())
      .turn();
    const { view } = await judge(main);
    expect(view.headline[0]).toMatch(/^The date in.* The same cause shows in 1 other conversation\. There is 1 more cause\.$/);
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
});

describe("the kind of change", () => {
  test.each([
    ["Date: Monday, October 5, 2026", "Date: Tuesday, October 6, 2026", "The date in"],
    ["Now: 2026-10-05T23:59:58Z.", "Now: 2026-10-06T00:00:07Z.", "The time in"],
    ["It is 9:41 AM here.", "It is 10:02 AM here.", "The time in"],
    ["Tokens left: 120,000", "Tokens left: 98,500", "A counter"],
    ["Run 3f2b8c1e-0a4d-4c7e-9b1a-5d6e7f8a9b0c", "Run 7c9e6679-7425-40de-944b-e07fc1f90ae7", "An id in"],
    ["HEAD is a1b2c3d.", "HEAD is 9f8e7d6.", "An id in"],
    ["One.\nTwo.", "One.\r\nTwo.", "The line ends in"],
    ["Files:\na.ts\nb.ts\nEnd", "Files:\nb.ts\na.ts\nEnd", "The lines of"],
    ["Mode: plan", "Mode: edit", "The system prompt changed"],
  ])("%j to %j", async (before, after, opening) => {
    const { findings } = await judge(
      new Agent({ system: before })
        .turn()
        .edit((b) => (b.system = after))
        .turn(),
    );
    expect(findings[0].label.slice(0, opening.length)).toBe(opening);
  });

  test("a system-role message hoisted into system", async () => {
    const agent = new Agent().edit((b) => b.messages.push({ role: "system", content: "Read-only mode." })).turn();
    const { findings } = await judge(agent.edit((b) => b.system.push(text(b.messages.splice(1, 1)[0].content))).turn());
    expect(findings.map(({ label }) => label)).toContain("A system-role message was hoisted into the system prompt");
  });

  test("a retry that strips all thinking after a 400", async () => {
    const agent = new Agent({ thinking: ADAPTIVE })
      .turns(2)
      .edit(changeDate)
      .fail(bound("messages.1.content.0"))
      .strip(1, 3)
      .turn();
    expect((await judge(agent)).findings.map(({ label }) => label)).toEqual([
      "The date in the system prompt changed",
      "A retry stripped all thinking after a 400",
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
    expect((await fixOf({ model, thinking: { type } }, changeDate)).rescue.includes('to "drop_block"')).toBe(offered);
  });

  test("pass the check when they are followed", async () => {
    const { snippet } = await fixOf({}, addTool);
    expect(
      (
        await judge(
          new Agent()
            .turn()
            .edit((b) => b.messages.push(json(snippet)))
            .turns(2),
        )
      ).report.status,
    ).toBe("healthy");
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
