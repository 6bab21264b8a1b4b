import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { Agent, changeDate, image, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const REMINDER = text("Keep the to-do list current.");
const OPENING =
  "Fix the refund bug in checkout. The cart is in src/cart.ts, and its tests are in test/cart.test.ts. Branch: main.";

/** Compares the last request with the request before it. */
async function lastStep(agent: Agent) {
  const { examination } = await judge(agent);
  const toIndex = agent.log.records.length - 1;
  return answerQuery(examination, { kind: "compare", fromIndex: toIndex - 1, toIndex });
}

const changesOf = async (agent: Agent) =>
  (await lastStep(agent)).changes.map(({ cause, kind, path }) => `${cause} ${kind} ${path}`);

function reminded(turns: number) {
  const agent = new Agent();
  for (let turn = 0; turn < turns; turn++) agent.turn().edit((b) => b.messages.at(-1).content.push(REMINDER));
  return agent;
}

describe("a cut", () => {
  test("is one change, though a repeated reminder lines up inside it", async () => {
    const agent = reminded(5).edit((b) => b.messages.splice(3, 4, { role: "user", content: [REMINDER] }));
    expect(await changesOf(agent.turn())).toEqual(["turns_removed removed messages.3"]);
  });

  test("takes in an opening that is replaced before such a reminder", async () => {
    const agent = new Agent().edit((b) => b.messages[0].content.push(REMINDER)).turns(4);
    agent.edit((b) => b.messages.splice(0, 5, { role: "user", content: [text("Summary: two files were read."), REMINDER] }));
    expect(await changesOf(agent.turn())).toEqual(["history_summarised changed messages.0.content.0"]);
  });

  test("is two changes where a reply stays between them", async () => {
    const agent = new Agent().turns(6).edit((b) => [b.messages.splice(7, 2), b.messages.splice(3, 2)]);
    expect(await changesOf(agent.turn())).toEqual(["turns_removed removed messages.3", "turns_removed removed messages.5"]);
  });

  test("stays apart from an edit just before it, in the middle of the history", async () => {
    const agent = reminded(4).edit((b) => [b.messages.splice(3, 2), b.messages[2].content.splice(1, 0, text("Noted."))]);
    expect(await changesOf(agent.turn())).toEqual([
      "content_inserted added messages.2.content.1",
      "turns_removed removed messages.3",
    ]);
  });

  test.each([
    [
      "rendered anew",
      OPENING.replace("main", "hotfix"),
      ["first_message_changed changed messages.0.content.0.text", "history_truncated removed messages.1"],
    ],
    ["followed by a summary", `${OPENING} So far: two files.`, ["history_summarised changed messages.0.content.0"]],
    ["replaced by other words", "Two files were read so far.", ["history_summarised changed messages.0.content.0"]],
  ])("with the first message %s", async (_, opening, changes) => {
    const agent = new Agent({ messages: [{ role: "user", content: [text(OPENING)] }] }).turns(4);
    agent.edit((b) => b.messages.splice(0, 5, { role: "user", content: [text(opening)] }));
    expect(await changesOf(agent.turn())).toEqual(changes);
  });

  test("with a made-up acknowledgement is a summary, though as many turns came as went", async () => {
    const summary = [
      ["user", "Summary: one file was read."],
      ["assistant", "Understood."],
      ["user", "Go on."],
    ];
    const agent = new Agent()
      .turns(3)
      .edit((b) => b.messages.splice(0, 3, ...summary.map(([role, words]) => ({ role, content: [text(words)] }))));
    expect(await changesOf(agent.turn())).toEqual(["history_summarised changed messages.0.content.0"]);
  });
});

describe("in place", () => {
  const asked = (...content) =>
    new Agent()
      .turn()
      .edit((b) => b.messages[2].content.push(...content))
      .turns(2);
  const becoming = (agent, ...content) =>
    changesOf(agent.edit((b) => b.messages[2].content.splice(1, Infinity, ...content)).turn());

  test("a text that is split or joined is one change", async () => {
    const whole = [text("Look at the cart. Then the tests.")];
    const parts = [text("Look at the cart."), text("Then the tests.")];
    expect(await becoming(asked(...whole), ...parts)).toEqual(["message_edited changed messages.2.content.1.text"]);
    expect(await becoming(asked(...parts), ...whole)).toEqual(["message_edited changed messages.2.content.1.text"]);
  });

  test("a text is paired with the one most like it, and the rest is new", async () => {
    expect(
      await becoming(
        asked(text("Tokens left in this session: 900")),
        text("Be brief."),
        text("Tokens left in this session: 800"),
      ),
    ).toEqual(["message_edited changed messages.2.content.2.text", "content_inserted added messages.2.content.1"]);
  });

  test("only media has a stand-in of another type", async () => {
    expect(await becoming(asked(image("AAAA")), text("[image]"))).toEqual(["media_changed changed messages.2.content.1"]);
    expect(await becoming(asked(text("[image]")), image("AAAA"))).toEqual([
      "reminder_removed removed messages.2.content.1",
      "content_inserted added messages.2.content.1",
    ]);
  });

  test("a result that leaves with its call has the same cause", async () => {
    const agent = new Agent();
    agent.turn({ content: [agent.thinking(), agent.call(), agent.call()] }).turns(2);
    agent.edit((b) => [b.messages[1].content.pop(), b.messages[2].content.pop()]);
    expect(await changesOf(agent.turn())).toEqual([
      "turns_removed removed messages.1.content.2",
      "turns_removed removed messages.2.content.1",
    ]);
  });
});

describe("differences that signatures ignore", () => {
  const marker = { cache_control: { type: "ephemeral" } };
  const linked = { type: "image", source: { type: "url", url: "https://example.com/a.png" } };

  test.each([
    ["system", "Only its layout", (b) => Object.assign(b.system[0], marker)],
    ["tools", "Only the order", (b) => b.tools.push(tool("deploy", { defer_loading: true }))],
    ["max_tokens", "request parameters", (b) => (b.max_tokens = 8000)],
    ["metadata", "request parameters", (b) => (b.metadata = { user_id: "u" })],
    ["messages.0", "A cache_control marker", (b) => Object.assign(b.messages[0].content[0], marker)],
    ["messages.0", "spelled differently", (b) => (b.messages[0].content[0].text += "\n")],
    ["messages.0", "A media URL", (b) => (b.messages[0].content[1].source.url += "?v=2")],
    ["messages.1", "Only the thinking blocks differ", (b) => b.messages[1].content.shift()],
  ])("at %s: %s", async (path, reason, respell) => {
    const agent = new Agent().edit((b) => b.messages[0].content.push(structuredClone(linked))).turns(2);
    expect(await lastStep(agent.edit(respell).turn())).toMatchObject({
      ignored: [{ path, reason: expect.stringContaining(reason) }],
    });
  });

  test("do not include an edit, or what stayed the same", async () => {
    const agent = new Agent()
      .turns(2)
      .edit(changeDate)
      .edit((b) => b.tools.pop())
      .edit((b) => (b.messages[0].content = "Hello."));
    expect((await lastStep(agent.turn())).ignored).toEqual([]);
    expect((await lastStep(new Agent().turns(3))).ignored).toEqual([]);
  });

  test("are listed up to twenty", async () => {
    const agent = new Agent().turns(13).edit((b) => b.messages.map(({ content }) => Object.assign(content.at(-1), marker)));
    expect((await lastStep(agent.turn())).ignored).toHaveLength(20);
  });
});

describe("the word diff", () => {
  const MARKS = { same: ["", ""], removed: ["[-", "-]"], added: ["{+", "+}"] };

  async function diffOf(before: string, after: string) {
    const { changes } = await lastStep(
      new Agent({ system: before })
        .turn()
        .edit((b) => (b.system = after))
        .turn(),
    );
    return changes[0].segments
      .map((part) => ("text" in part ? MARKS[part.kind].join(part.text) : `<${part.kind} ${part.omitted}>`))
      .join("");
  }

  test.each([
    [
      "Work on branch main and never push to origin today.",
      "Work on branch hotfix and never push to upstream today.",
      "Work on branch [-main-]{+hotfix+} and never push to [-origin-]{+upstream+} today.",
    ],
    [
      "Today: work on branch main and never push to origin, please.",
      "Tomorrow: work on branch main and never push to upstream, thanks.",
      "[-Today-]{+Tomorrow+}: work on branch main and never push to [-origin-]{+upstream+}, [-please-]{+thanks+}.",
    ],
    ["It is 2026 now.", "It is 2036 now.", "It is [-2026-]{+2036+} now."],
    ["One. Two.", "One.  Two.", "One. {+ +}Two."],
    ["Mood: 😀.", "Mood: 😁.", "Mood: [-😀-]{+😁+}."],
    [
      "Review each change to the billing code with care",
      "Summarise a report on our sales in two short lines",
      "[-Review each change to the billing code with care-]{+Summarise a report on our sales in two short lines+}",
    ],
  ])("of %j and %j", async (before, after, shown) => expect(await diffOf(before, after)).toBe(shown));

  test("folds what is far from a change, between words", async () => {
    const far = "word ".repeat(60);
    const near = "word ".repeat(15);
    expect(await diffOf(`${far}old ${far}end`, `${far}new ${far}end`)).toBe(
      `<folded 225>${near}[-old-]{+new+} ${near}<folded 228>`,
    );
  });

  test("cuts the middle out of a long change", async () => {
    const half = "x".repeat(2000);
    expect(await diffOf("Short.", "x".repeat(5000))).toBe(`[-Short.-]{+${half}+}<cut 1000>{+${half}+}`);
  });
});

describe("the panes", () => {
  const causesIn = ({ changes }) => changes.map(({ cause }) => cause);

  test("an edit shows first, with the request's other edits after it", async () => {
    const { examination } = await judge(
      new Agent()
        .turn()
        .edit(changeDate)
        .edit((b) => b.tools.pop())
        .turn(),
    );
    const pane = answerQuery(examination, { kind: "edit", editIndex: 1 });
    expect([causesIn(pane), pane.fromIndex, pane.appendedMessages]).toEqual([["tools_changed", "system_changed"], 0, 2]);
  });

  test("a block shows the changes before it, or else the cause that it failed by", async () => {
    const blockIn = async (agent, blockIndex, requestIndex) =>
      causesIn(answerQuery((await judge(agent)).examination, { kind: "block", blockIndex, requestIndex }));
    const cleared = () =>
      new Agent()
        .turns(2)
        .edit((b) => (b.messages[2].content[0].content = "[cleared]"))
        .turn();
    expect([await blockIn(cleared(), 0, 2), await blockIn(cleared(), 1, 2)]).toEqual([[], ["tool_result_changed"]]);
    const gapped = () => new Agent().turns(4).strip(3).turn();
    expect([await blockIn(gapped(), 2, 3), await blockIn(gapped(), 2, 4)]).toEqual([[], ["thinking_gap"]]);
  });

  test("two requests are compared oldest first, and what the later only appends is no change", async () => {
    const agent = new Agent()
      .turn()
      .fail("Overloaded", 529)
      .edit((b) => b.messages.push({ role: "user", content: "Try again." }));
    const { examination } = await judge(agent.edit(changeDate).turn());
    const pane = answerQuery(examination, { kind: "compare", fromIndex: 2, toIndex: 1 });
    expect([causesIn(pane), pane.fromIndex, pane.appendedMessages]).toEqual([["system_changed"], 1, 1]);
  });

  test("the end of a reply that was cut off is not held against its replay", async () => {
    const agent = new Agent().turns(2);
    const [record] = agent.log.records;
    record.response.body.content.pop();
    const reshaped = async () => (await judge(agent)).report.findings.map(({ cause }) => cause);
    expect(await reshaped()).toEqual(["reply_reshaped"]);
    record.prefixscope = { version: 1, partial: true };
    expect(await reshaped()).toEqual([]);
  });
});
