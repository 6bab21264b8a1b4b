import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { formatChanges } from "@/lib/cli/check/diff-lines";
import { answerQuery } from "@/lib/engine";
import type { Segment, ShownChange } from "@/lib/protocol/results";
import { limitDiff } from "@/lib/report/share/limited-detail";
import { formatMarkdown } from "@/lib/report/share/markdown";
import { pickSideSegments } from "@/lib/view/diff-sides";
import { Agent, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { IS_THOROUGH, runCount } from "@/test/support/thoroughness";

/** Through the terminal's lines, which show both what the engine found and how it reads without colour. */

async function shown(agent: Agent) {
  const { examination, view } = await judge(agent);
  return { view, comparison: answerQuery(examination, { kind: "edit", editIndex: 0 }) };
}

const edited = (edit: (body) => unknown, body = {}) => new Agent(body).turns(2).edit(edit).turn();
const prompts = (before: string, after: string) => edited((body) => (body.system = after), { system: before });
const printed = (changes: ShownChange[]) => formatChanges(changes).map((line) => line.slice(2));
const linesOf = async (agent: Agent) => printed((await shown(agent)).comparison.changes);
const unmarked = (lines: string[]) => lines.filter((line) => !/^[ ^]+$/.test(line)).map((line) => line.replace(/ +/, " "));
const textOf = async (agent: Agent) => unmarked(await linesOf(agent));

function results(before: unknown, after: unknown) {
  const setResult = (content: unknown) => (body) => Object.assign(body.messages[2].content[0], { content });
  return new Agent().turn().edit(setResult(before)).turn().edit(setResult(after)).turn();
}

/** Any two lists of blocks as the two sides of a change, whichever causes give such changes. */
async function between(before: object[], after: object[]) {
  const { examination } = await judge(edited((body) => body.messages[1].content.push(text("More."))));
  // No log gives every pair of sides, so this reaches into the analysis and swaps the sides of a real edit.
  const [edit] = examination.requests.at(-1).edits;
  const side = (blocks: object[]) => blocks.map((value) => ({ role: "assistant", read: () => value }));
  edit.changes = [{ ...edit.changes[0], kind: "changed", before: side(before), after: side(after) }];
  return answerQuery(examination, { kind: "edit", editIndex: 0 });
}
const textBetween = async (before: object[], after: object[]) => unmarked(printed((await between(before, after)).changes));

test("a text that is cut just after a line break still shows that more came before", async () => {
  const lines = await textOf(results("Skerry to Holm\n07:15 cars and foot passengers", "Skerry to Holm\n0"));
  expect(lines.at(-1)).toBe("now Skerry to Holm↵0");
});

describe("marks", () => {
  test("stand beneath the change, so that brackets in the text are the text's own", async () => {
    expect(await linesOf(results('{"ids":[1,2,3]}', '{"ids":[1,7,3]}'))).toEqual([
      'was     {"ids":[1,2,3]}',
      "                  ^",
      'now     {"ids":[1,7,3]}',
      "                  ^",
    ]);
  });

  test("allow for wide characters", async () => {
    expect((await linesOf(prompts("今日 5", "今日 6")))[1]).toBe(`${" ".repeat(8 + 5)}^`);
  });
});

describe("a structured value", () => {
  const input = (fields: object) => edited((body) => Object.assign(body.messages[1].content[1].input, fields));
  const schema = (body) => body.tools[0].input_schema;

  test.each<[string, () => Agent, string, string]>([
    ["gains a key", () => input({ page: 1 }), "input.page: (absent)", "input.page: 1"],
    ["gains a key that objects inherit", () => input({ constructor: 1 }), "input.constructor: (absent)", "input.constructor: 1"],
    ["changes type", () => input({ lines: "40" }), "input.lines: 40", 'input.lines: "40"'],
    [
      "gains `is_error`",
      () => edited((body) => (body.messages[2].content[0].is_error = true)),
      "is_error: (absent)",
      "is_error: true",
    ],
    [
      "is a tool's schema",
      () => edited((body) => (schema(body).properties.path.type = "array")),
      '‹read_file› input_schema.properties.path.type: "string"',
      '‹read_file› input_schema.properties.path.type: "array"',
    ],
    [
      "is a list with one member more",
      () =>
        edited((body) => schema(body).required.unshift("new"), {
          tools: [tool("t", { input_schema: { required: ["a", "b"] } })],
        }),
      "‹t› input_schema.required.0: (absent)",
      '‹t› input_schema.required.0: "new"',
    ],
    [
      "is JSON in a string, in another order",
      () => results('{"order":{"status":"paid","id":7}}', '{"order":{"id":7,"status":"paid"}}'),
      "order of keys in order: status, id",
      "order of keys in order: id, status",
    ],
  ])("that %s", async (_, agent, was, now) => {
    expect(await textOf(agent())).toEqual([`was ${was}`, `now ${now}`]);
  });

  test("in another order does not hide a changed value", async () => {
    const lines = (await textOf(results('{"a":9007199254740993,"b":1}', '{"b":1,"a":9007199254740995}'))).join("\n");
    expect(lines).toMatch(/9007199254740993.*9007199254740995/s);
  });

  test("with thousands of changed keys shows the first", async () => {
    const lines = await textOf(input(Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`key${index}`, index]))));
    expect(lines).toHaveLength(7);
    expect(lines.at(-1)).toContain("at least");
  });
});

test.each([
  ["One.\nTwo.", "One.\r\nTwo.", "One.↵", "One.‹U+000D›↵"],
  ["Pay 5 EUR", "Pay 5\u00a0EUR", "Pay 5·EUR", "Pay 5‹U+00A0›EUR"],
  ["Be brief.", "Be\u200b brief.", "Be brief.", "Be‹U+200B› brief."],
  ["Le caf\u00e9 noir", "Le cafe\u0301 noir", "Le caf‹U+00E9› noir", "Le cafe‹U+0301› noir"],
  ["Say \ud55c.", "Say \u1112\u1161\u11ab.", "Say ‹U+D55C›.", "Say ‹U+1112›‹U+1161›‹U+11AB›."],
  ["Le café noir", "Le thé noir", "Le café noir", "Le thé noir"],
])("%j against %j shows what cannot be seen, and no more", async (before, after, was, now) => {
  expect(await textOf(prompts(before, after))).toEqual([`was ${was}`, `now ${now}`]);
});

describe("changes that are far apart", () => {
  const rules = (count: number, glue = "\n") => Array.from({ length: count }, (_, index) => `Rule ${index}: be kind.`).join(glue);

  test.each(IS_THOROUGH ? [3, 300, 80_000] : [3, 300, 8000])("by %i lines are shown apart", async (count) => {
    const prompt = (day: number, branch: string) => `Day ${day}\n${rules(count)}\nBranch: ${branch}`;
    expect(await textOf(prompts(prompt(1, "main"), prompt(2, "fix")))).toEqual([
      "was Day 1",
      "now Day 2",
      "was Branch: main",
      "now Branch: fix",
    ]);
  });

  test("in one long line are too", async () => {
    const lines = await textOf(prompts(`A ${rules(20_000, " ")} B`, `X ${rules(20_000, " ")} Y`));
    expect(lines).toEqual([/^was A Rule/, /^now X Rule/, /kind. B$/, /kind. Y$/].map((line) => expect.stringMatching(line)));
  });

  test("on every line of a huge text are shown by the first, and counted", async () => {
    const lines = await textOf(prompts(rules(30_000), rules(30_000, "\r\n")));
    expect(lines.slice(0, 2)).toEqual(["was Rule 0: be kind.↵", "now Rule 0: be kind.‹U+000D›↵"]);
    expect(lines.slice(6)).toEqual([expect.stringMatching(/and at least \d+ more places/)]);
  });
});

describe("blocks", () => {
  const SIGNATURE = `EqQBCkYI${"0123456789".repeat(10)}tailTAIL`;
  const thinking = (signature?: string) => ({ type: "thinking", thinking: "Private plan.", signature });
  const WHOLE = "signature: EqQBCkYI…tailTAIL (116 characters)";

  test.each([
    [
      "cut",
      SIGNATURE.slice(0, 58),
      "signature: EqQBCkYI…2345678901234567…tailTAIL (116 characters)",
      "…23456789 (58 characters)",
    ],
    ["joined", `Earlier${SIGNATURE}`, WHOLE, "signature: EarlierEqQBCkYI…tailTAIL (123 characters)"],
    ["scrubbed", `${SIGNATURE.slice(0, 50)}***${SIGNATURE.slice(53)}`, "8901234567", "8901***567"],
    ["another", `CiQB${"x".repeat(112)}`, WHOLE, "signature: CiQBxxxx…xxxxxxxx (116 characters)"],
    ["empty", "", WHOLE, "(empty)"],
    ["missing", undefined, WHOLE, "signature: (absent)"],
  ])("with a signature that is %s", async (_, signature, was, now) => {
    const lines = await textBetween([thinking(SIGNATURE)], [thinking(signature)]);
    expect(lines).toEqual([expect.stringContaining(was), expect.stringContaining(now)]);
  });

  test("of thinking that became text show both types", async () => {
    const lines = (await textBetween([thinking(SIGNATURE)], [text("Private plan.")])).join("\n");
    expect(lines).toMatch(/was ‹thinking› Private plan.*now ‹text› Private plan/s);
    expect(lines).not.toContain(SIGNATURE);
  });

  test("show an empty one that was left out", async () => {
    const [first, second] = [thinking("first"), thinking("second")];
    expect(await textBetween([first, text(""), second], [first, second])).toEqual(["was ‹text› (empty)", "now (nothing)"]);
  });

  test("show where a text was split", async () => {
    const lines = await textBetween([text("One.\nTwo.")], [text("One."), text("Two.")]);
    expect(lines).toEqual(["was Two.", "now ‹text›·Two."]);
  });

  test("in another order are listed in both", async () => {
    const [a, b] = ["a", "b"].map((id) => ({ type: "tool_use", id, name: "run", input: {} }));
    expect(await textBetween([a, b], [b, a])).toEqual(["was ‹tool_use› a↵‹tool_use› b", "now ‹tool_use› b↵‹tool_use› a"]);
  });

  test("of thinking are quoted by no link below full", async () => {
    const comparison = await between([thinking(SIGNATURE)], [{ ...thinking(SIGNATURE.slice(0, 58)), thinking: "Private." }]);
    expect(JSON.stringify(comparison)).toMatch(/Private.*EqQB/);
    for (const level of ["edits", "structure"] as const) {
      expect(JSON.stringify(limitDiff(comparison, level))).not.toMatch(/Private|EqQB/);
    }
  });
});

describe("a moved block", () => {
  const moved = () =>
    new Agent()
      .turn()
      .edit((body) => body.messages[2].content.push(text("Keep the list current.")))
      .turn()
      .edit((body) => body.messages[4].content.push(text("Go on.")))
      .turn()
      .edit((body) => body.messages[4].content.push(body.messages[2].content.pop()))
      .turn();

  test("has both places and its text", async () => {
    expect(await textOf(moved())).toEqual([
      "moved from messages.2.content.1 to messages.4.content.2",
      "text Keep the list current.",
    ]);
  });

  test("keeps its places, and not its text, in a link below full", async () => {
    const { changes } = limitDiff((await shown(moved())).comparison, "edits");
    expect(unmarked(printed(changes))).toEqual(["moved from messages.2.content.1 to messages.4.content.2"]);
  });
});

test("of many changes the first are shown with their paths, and the rest are counted", async () => {
  const lines = await textOf(edited((body) => body.tools.push(...[..."abcdefgh"].map((name) => tool(name)))));
  expect(lines.filter((line) => /^(at|and) /.test(line))).toEqual([
    "at tools.2",
    "at tools.3",
    "at tools.4",
    "and 5 more changes",
  ]);
});

test("the Markdown summary marks a change as the terminal does", async () => {
  const { view, comparison } = await shown(prompts("One.\nTwo.", "One.\r\nTwo."));
  const changes = [{ findingIndex: 0, changes: comparison.changes }];
  const markdown = formatMarkdown({ format: "prefixscope-digest", version: 1, level: "full", view, changes });
  expect(markdown).toContain("```diff\n@@ system @@\n- One.↵\n+ One.‹U+000D›↵\n      ^^^^^^^^\n```");
});

test("any two texts lose no character, print differently, and print nothing but short plain lines", async () => {
  const anyText = fc.string({ unit: fc.constantFrom(..." \n\r\tab[é😀\u0301\u200b\u202e\x1b"), maxLength: 300, size: "max" });
  const lengthOf = (segment: Segment) => ("text" in segment ? segment.text.length : segment.omitted);
  await fc.assert(
    fc.asyncProperty(anyText, anyText, anyText, anyText, async (head, before, after, tail) => {
      fc.pre(before !== after);
      const [old, current] = [before, after].map((middle) => `<${head}${middle}${tail}>`);
      const { changes } = await between([text(old)], [text(current)]);
      const sizes = (["removed", "added"] as const).map((side) =>
        pickSideSegments(changes[0].segments, side).reduce((sum, segment) => sum + lengthOf(segment), 0),
      );
      expect(sizes).toEqual([old.length, current.length]);
      const lines = printed(changes);
      expect(lines.join("")).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}]/u);
      expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(700);
      const [was, now] = unmarked(lines);
      expect(was.slice(4)).not.toBe(now.slice(4));
    }),
    { seed: 1, numRuns: runCount(100) },
  );
});
