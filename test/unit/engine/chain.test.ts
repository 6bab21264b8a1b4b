import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

describe("each block is held against the request that produced it", () => {
  test("old blocks fail again after an edit, and new ones hold", async () => {
    expect((await judge(new Agent().turns(2).edit(changeDate).turns(3))).grid).toEqual([
      "+ . x x x", //
      "_ + x x x",
      "_ _ + . .",
      "_ _ _ + .",
      "_ _ _ _ +",
    ]);
  });

  test("undoing the edit revives them", async () => {
    const agent = new Agent().turns(2);
    const original = structuredClone(agent.body.system);
    agent
      .edit(changeDate)
      .turn()
      .edit((b) => (b.system = original))
      .turn();
    expect((await judge(agent)).grid.slice(0, 3)).toEqual(["+ . x .", "_ + x .", "_ _ + x"]);
  });
});

describe("the chain", () => {
  test.each([
    ["front", [1, 3]],
    ["back", [5, 7]],
    ["whole history", [1, 3, 5, 7]],
  ])("blocks may leave the %s", async (_, indexes) => {
    const { last, findings } = await judge(
      new Agent()
        .turns(4)
        .strip(...indexes)
        .turn(),
    );
    expect(last).toEqual(Array(4 - indexes.length).fill("valid"));
    expect(findings).toMatchObject([{ cause: "thinking_stripped", severity: "loss", blocksLost: indexes.length }]);
  });

  test("a gap fails every later block when enforced", async () => {
    const { grid, findings } = await judge(new Agent().turns(4).strip(3).turn());
    expect(grid.slice(0, 4)).toEqual(["+ . . . .", "_ + . . -", "_ _ + . x", "_ _ _ + x"]);
    expect(findings).toMatchObject([{ cause: "thinking_gap", path: "messages.3.content.0", blocksLost: 2 }]);
  });

  test("a gap of several blocks is one occurrence at the first, however often it is sent", async () => {
    const { findings } = await judge(new Agent().turns(6).strip(1, 5, 7).turns(3));
    expect(findings).toMatchObject([
      { cause: "thinking_gap", path: "messages.5.content.0", occurrences: 1, blocksLost: 2 },
      { cause: "thinking_stripped", blocksLost: 1 },
    ]);
  });

  test("a gap shows among blocks whose producers are not in the log", async () => {
    const agent = new Agent().turns(4).strip(3).turn();
    agent.log.records.splice(0, 3);
    expect((await judge(agent)).last?.slice(0, 2)).toEqual(["unknown", "prefix_mismatch"]);
  });

  test("a gap fails only the next block when let through", async () => {
    expect((await judge(new Agent({ thinking: ADAPTIVE }).turns(4).strip(3).turn())).last).toEqual([
      "valid",
      "prefix_mismatch",
      "valid",
    ]);
  });

  test("a model that never lets through is enforced with the field unset", async () => {
    const agent = new Agent({ thinking: ADAPTIVE, model: "claude-fable-5-2" }).turns(4).strip(3);
    agent.send(undefined);
    expect((await judge(agent)).last).toEqual(["valid", "prefix_mismatch", "prefix_mismatch"]);
  });

  test("putting a block back fails the one that was produced without it", async () => {
    const agent = new Agent().turn();
    const whole = structuredClone(agent.messages[1]);
    const { last, causes } = await judge(
      agent
        .strip(1)
        .turn()
        .edit((b) => (b.messages[1] = whole))
        .turn(),
    );
    expect({ last, causes }).toEqual({ last: ["valid", "prefix_mismatch"], causes: ["thinking_restored", "thinking_stripped"] });
  });

  test("a block made while its predecessor had a damaged signature is put down to that damage", async () => {
    const agent = new Agent().turns(3);
    const { signature } = agent.messages[3].content[0];
    agent.edit((b) => (b.messages[3].content[0].signature = "")).turn();
    const { grid, causes } = await judge(agent.edit((b) => (b.messages[3].content[0].signature = signature)).turn());
    expect(grid.slice(1, 4)).toEqual(["_ + . s .", "_ _ + x .", "_ _ _ + x"]);
    expect(causes).toEqual(["signature_damaged"]);
  });

  test("closing a gap fails the block that was made while it was open, and is no second gap", async () => {
    const agent = new Agent().turns(3);
    const whole = structuredClone(agent.messages[3]);
    const { grid, findings } = await judge(
      agent
        .strip(3)
        .turn()
        .edit((b) => (b.messages[3] = whole))
        .turn(),
    );
    expect(grid.slice(1, 4)).toEqual(["_ + . - .", "_ _ + x .", "_ _ _ + x"]);
    expect(findings).toMatchObject([
      { cause: "thinking_gap", occurrences: 1 },
      { cause: "thinking_restored", blocksLost: 1, firstRequest: { index: 4 } },
    ]);
  });

  test("two blocks of one reply may not change places", async () => {
    const agent = new Agent().turn();
    agent.turn({ content: [agent.thinking(), agent.thinking(), agent.call()] }).turn();
    agent.edit(({ messages: { 3: reply } }) => reply.content.unshift(...reply.content.splice(1, 1))).turn();
    expect((await judge(agent)).last?.slice(0, 2)).toEqual(["valid", "prefix_mismatch"]);
  });

  test("redacted blocks are known by their data", async () => {
    const agent = new Agent();
    agent
      .turn({ content: [{ type: "redacted_thinking", data: "cmVkYWN0ZWQ=" }, agent.call()] })
      .turn()
      .edit(changeDate)
      .turn();
    expect((await judge(agent)).grid[0]).toBe("+ . x");
  });
});

describe("verdicts", () => {
  test.each([
    ["", "A signature is empty or missing"],
    ["c2lnbmF0", "A signature was cut short"],
  ])("the signature %j is bad", async (signature, label) => {
    const { last, findings } = await judge(
      new Agent()
        .turn()
        .edit((b) => (b.messages[1].content[0].signature = signature))
        .fail("Overloaded", 529),
    );
    expect(last).toEqual(["bad_signature"]);
    expect(findings).toMatchObject([{ cause: "signature_damaged", severity: "break", label }]);
  });

  test("a log that starts late is unknown, not healthy", async () => {
    const agent = new Agent().turns(4);
    agent.log.records.splice(0, 2);
    const { last, report } = await judge(agent);
    expect({ last, status: report.status }).toEqual({ last: ["unknown", "unknown", "valid"], status: "unknown" });
  });

  test("an edit after an unknown block's first sighting is a mismatch all the same", async () => {
    const agent = new Agent().turns(2).edit(changeDate).turn();
    agent.log.records.shift();
    expect((await judge(agent)).last).toEqual(["prefix_mismatch", "prefix_mismatch"]);
  });

  test("a failed request is not where an unknown block was first seen", async () => {
    const agent = new Agent().turn();
    agent.fork().edit(changeDate).fail("Overloaded", 529);
    agent.turn().log.records.shift();
    expect((await judge(agent)).last).toEqual(["unknown"]);
  });

  test.each([
    [
      "a tool result",
      (b) => (b.messages[2].content[0].content = "[REDACTED]"),
      (b) => (b.messages[0].content[0].text = "Other work."),
      "first_message_changed",
    ],
    ["a tool's description", (b) => (b.tools[0].description = "[REDACTED]"), (b) => b.tools.pop(), "tools_changed"],
  ])("a logger's mask on %s does not hide an edit beside it", async (_, mask, edit, cause) => {
    const { last, causes } = await judge(new Agent().turns(2).edit(mask).edit(edit).turn());
    expect({ last, causes }).toEqual({ last: ["prefix_mismatch", "prefix_mismatch"], causes: [cause] });
  });

  test("a masked signature is the logger's on a request that succeeded, and damage on one that did not", async () => {
    const masked = () => new Agent().turn().edit((b) => (b.messages[1].content[0].signature = "[REDACTED]"));
    expect((await judge(masked().turn())).last).toEqual(["unknown"]);
    expect((await judge(masked().fail("Overloaded", 529))).last).toEqual(["bad_signature"]);
  });

  test("what a logger masked is unknown, not an edit", async () => {
    const agent = new Agent()
      .turns(2)
      .edit((b) => (b.messages[2].content[0].content = "Contents... (litellm_truncated skipped 200 chars)"))
      .turn();
    const { last, causes } = await judge(agent);
    expect({ last, causes }).toEqual({ last: ["valid", "unknown"], causes: [] });
  });

  test("edited thinking text with its signature intact is a note", async () => {
    const { last, remarks } = await judge(
      new Agent()
        .turn()
        .edit((b) => (b.messages[1].content[0].thinking = "Other words."))
        .turn(),
    );
    expect({ last, remarks }).toEqual({ last: ["valid"], remarks: ["thinking_text_edited"] });
  });

  test("a mismatch on a model that runs no check is a risk", async () => {
    const { last, report } = await judge(
      new Agent({ model: "claude-opus-5", thinking: ADAPTIVE }).turn().edit(changeDate).turn(),
    );
    expect({ last, status: report.status }).toEqual({ last: ["unchecked_mismatch"], status: "at_risk" });
  });

  test("a session that replays no thinking is untested", async () => {
    const { report } = await judge(
      new Agent()
        .turns(2, { content: [text("There is nothing to fix here.")] })
        .edit(changeDate)
        .turn(),
    );
    expect(report.status).toBe("untested");
    expect(report.findings).toMatchObject([{ cause: "system_changed", severity: "note" }]);
  });
});
