import { describe, expect, test } from "vitest";
import { collectEvidence, compareRuns } from "@/lib/engine";
import { ADAPTIVE, Agent, changeDate, dropped, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const evidence = async (agent: Agent) => collectEvidence((await judge(agent)).examination);
const compare = async (before: Agent, ...after: Agent[]) =>
  compareRuns({ before: [await evidence(before)], after: await Promise.all(after.map(evidence)) });
const states = ({ causes }) => causes.map(({ cause, state }) => `${cause} ${state}`).join(", ");

/** Its first request is 10 seconds after `time`, and each of the others 10 seconds after the last. */
function startingAt(time: string, body = {}) {
  const agent = new Agent(body);
  agent.log.clock = Date.parse(time);
  return agent;
}
const rerun = (body = {}) => startingAt("2026-10-07T09:00:00Z", body);
const addTool = (body) => body.tools.push(tool("plot"));
const lateTool = (body = {}) => new Agent(body).turns(3).edit(addTool).turn();
const context = (input_tokens: number) => ({ usage: { input_tokens, output_tokens: 10 } });
/** The answer of a request in which context editing ran. */
const CLEARED = { context_management: { applied_edits: [{ type: "clear_tool_uses_20250919", cleared_tool_uses: 1 }] } };
const UNCHECKED = { model: "claude-opus-5", thinking: ADAPTIVE };

function withoutReplies(agent: Agent) {
  for (const record of agent.log.records) record.response = undefined;
  return agent;
}

function withoutThinking(agent: Agent, turns: number) {
  for (let turn = 0; turn < turns; turn++) agent.turn({ content: [agent.call()] });
  return agent;
}

describe("after a tool that arrived at turn 4", () => {
  function forked() {
    const agent = rerun().turn();
    for (const word of ["a", "b", "c", "d"]) {
      const fork = agent.fork();
      fork.messages.at(-1).content.push(text(word));
      fork.turn();
    }
    return agent;
  }

  function startedLate() {
    const agent = rerun().turns(6);
    agent.log.records.shift();
    return agent;
  }

  test.each<[string, () => Agent, string, RegExp]>([
    ["a clean run as long", () => rerun().turns(4), "gone", /reached turn 4/],
    ["the same edit", () => rerun().turn().edit(addTool).turn(), "still_there", /at turn 2\.$/],
    [
      "an edit of another kind",
      () =>
        rerun()
          .turns(4)
          .edit((body) => body.tools.pop())
          .turn(),
      "still_there",
      /another form: A tool was removed/,
    ],
    ["a harmless edit", () => withoutThinking(rerun(), 1).edit(addTool).turns(5), "still_there", /cost no thinking/],
    ["a run one turn short", () => rerun().turns(3), "not_exercised", /stopped at turn 3/],
    ["a run whose turn 4 failed", () => rerun().turns(3).fail("Overloaded", 529), "not_exercised", /stopped at turn 3/],
    ["many forks of turn 2", forked, "not_exercised", /stopped at turn 2/],
    ["a run without thinking", () => withoutThinking(rerun(), 6), "not_exercised", /No thinking was sent back/],
    ["a model that runs no check", () => rerun(UNCHECKED).turns(6), "not_exercised", /does not verify signatures/],
    ["a log that starts late", startedLate, "not_exercised", /leaves a doubt/],
    ["a run that got no answer", () => rerun().fail("Overloaded", 529), "not_exercised", /was answered/],
  ])("%s", async (_, after, state, reason) => {
    const { causes } = await compare(lateTool(), after());
    expect(causes).toMatchObject([{ cause: "tools_changed", state, reason: expect.stringMatching(reason) }]);
  });

  test("a long run without thinking and a short one with it do not add up", async () => {
    const result = await compare(lateTool(), withoutThinking(rerun(), 6), rerun().turns(2));
    expect(result.causes[0]).toMatchObject({ state: "not_exercised", reason: expect.stringContaining("only up to turn 2") });
  });

  test("a risk is put to the test by the model that showed it", async () => {
    expect(states(await compare(lateTool(UNCHECKED), rerun(UNCHECKED).turns(4)))).toBe("tools_changed gone");
  });
});

describe("context in place of turns", () => {
  const LONG = "A long line of a long file. ".repeat(500);
  const cut = () =>
    new Agent()
      .turns(5)
      .edit((body) => body.messages.splice(1, 4))
      .turn();
  const longResult = (answer = {}) =>
    rerun()
      .turn({ ...CLEARED, ...answer })
      .edit((body) => (body.messages[2].content[0].content = LONG))
      .turn(answer);

  test.each<[string, () => Agent, string, string]>([
    ["a long result", longResult, "gone", "gone"],
    ["a long prompt", () => rerun({ system: LONG }).turns(2, CLEARED), "gone", "not_exercised"],
    ["many characters and few tokens", () => longResult(context(50)), "not_exercised", "not_exercised"],
    [
      "many tokens and few characters",
      () => rerun().turns(2, { ...CLEARED, ...context(9000) }),
      "not_exercised",
      "not_exercised",
    ],
  ])("two turns with %s", async (_, after, ofCut, ofTool) => {
    expect(states(await compare(cut(), after()))).toBe(`history_truncated ${ofCut}`);
    expect(states(await compare(lateTool(), after()))).toBe(`tools_changed ${ofTool}`);
  });

  test("a cut is measured by the context that it would have sent, not by the last or by what it left", async () => {
    expect(states(await compare(cut(), rerun().turns(5, CLEARED)))).toBe("history_truncated not_exercised");
    expect((await compare(cut(), rerun().turns(6, CLEARED))).causes).toMatchObject([{ state: "gone", cautions: [] }]);
  });

  test("as much context in fewer turns counts, with a caution", async () => {
    const { causes } = await compare(cut(), longResult());
    expect(causes).toMatchObject([{ state: "gone", cautions: [expect.stringContaining("fewer turns")] }]);
  });

  test("as many turns with less context count, with a caution", async () => {
    const before = longResult().edit((body) => (body.messages[2].content[0].content = "[cleared]"));
    const { causes } = await compare(before.turn(), rerun().turns(6, CLEARED));
    expect(causes).toMatchObject([{ state: "gone", cautions: [expect.stringContaining("context stayed smaller")] }]);
  });
});

describe("a cause that requests do not show", () => {
  const gateway = () => new Agent().turns(2).turn({ input_transformations: [dropped("messages.1.content.0")] });

  test.each<[string, () => Agent, string]>([
    ["reports", () => rerun().turns(3, { input_transformations: [] }), "gone"],
    ["a model that would have refused", () => rerun({ model: "claude-fable-5-2", thinking: ADAPTIVE }).turns(3), "gone"],
    ["an account that may let through", () => rerun({ thinking: ADAPTIVE }).turns(3), "not_exercised"],
    ["silent drops", () => rerun().turns(3), "not_exercised"],
  ])("with %s", async (_, after, state) => {
    expect(states(await compare(gateway(), after()))).toBe(`unexplained ${state}`);
  });

  test("a reshaped reply needs the replies", async () => {
    const reshaped = () => new Agent().turn().edit((body) => body.messages[1].content.unshift(text("Calling.")));
    expect(states(await compare(reshaped().turn(), rerun().turns(3)))).toBe("reply_reshaped gone");
    expect(states(await compare(reshaped().turn(), withoutReplies(rerun().turns(3))))).toBe("reply_reshaped not_exercised");
  });
});

describe("an edit that waits", () => {
  const dated = (time: string) => startingAt(time).turns(2).edit(changeDate).turn();
  const announced = (day: string) =>
    rerun()
      .turns(2)
      .edit((body) => body.messages.push({ role: "system", content: `Today is 2026-10-${day}.` }))
      .turns(2);

  test.each<[string, string, () => Agent, string]>([
    ["by day", "23:59:35", () => rerun().turns(9), "not_exercised"],
    ["across midnight", "23:59:35", () => startingAt("2026-10-07T23:59:30Z").turns(4), "gone"],
    ["across the client's midnight", "06:59:35", () => startingAt("2026-10-07T06:59:30Z").turns(4), "gone"],
    ["across UTC's midnight only", "06:59:35", () => startingAt("2026-10-07T23:59:30Z").turns(4), "not_exercised"],
    ["that appends the new date", "23:59:35", () => announced("06"), "gone"],
    ["that appends the old date", "23:59:35", () => announced("05"), "not_exercised"],
  ])("for midnight, and a run %s", async (_, time, after, state) => {
    const { causes } = await compare(dated(`2026-10-05T${time}Z`), after());
    expect(causes).toMatchObject([{ state, cautions: [] }]);
    expect(causes[0].reason.includes("midnight")).toBe(state !== "gone");
  });

  test("a date that changed at no midnight can be gone, with a caution", async () => {
    const { causes } = await compare(dated("2026-10-05T09:00:00Z"), rerun().turns(3));
    expect(causes).toMatchObject([{ state: "gone", cautions: [expect.stringContaining("midnight")] }]);
  });

  test("a clock of minutes waits for the next, and one of seconds does not", async () => {
    const clock = (from: string, to: string, turns = 5) =>
      new Agent({ system: `It is ${from}.` })
        .turns(turns)
        .edit((body) => (body.system = `It is ${to}.`))
        .turn();
    const hasty = () => {
      const agent = rerun();
      for (let turn = 0; turn < 6; turn++) agent.turn().log.clock -= 8000;
      return agent;
    };
    expect(states(await compare(clock("08:59", "09:00"), hasty()))).toBe("system_changed not_exercised");
    expect(states(await compare(clock("08:59", "09:00"), rerun().turns(6)))).toBe("system_changed gone");
    // It changed while the log's own minute did not, so it goes by another clock.
    expect(states(await compare(clock("08:59", "09:00", 1), rerun().turns(2)))).toBe("system_changed gone");
    expect(states(await compare(clock("09:00:10", "09:00:20"), hasty()))).toBe("system_changed gone");
  });

  test.each<[string, (agent: Agent) => Agent]>([
    ["pause", (agent) => agent.edit(() => (agent.log.clock += 2 * 60 * 60_000))],
    ["retry", (agent) => agent.fail("Overloaded", 529)],
  ])("for a %s", async (word, meet) => {
    const before = () => meet(new Agent().turns(2)).edit(addTool).turn();
    expect((await compare(before(), rerun().turns(5))).causes).toMatchObject([
      { state: "not_exercised", reason: expect.stringContaining(word) },
    ]);
    expect(states(await compare(before(), meet(rerun().turns(2)).turn()))).toBe("tools_changed gone");
  });
});

describe("a setting that the API refused", () => {
  const FORCED = { tool_choice: { type: "any" } };

  const refused = () => new Agent(FORCED).fail('tool_choice: type "any" is not supported for this model.');

  test.each<[string, string, () => Agent]>([
    ["gone", "one answer without it, thinking or not", () => withoutThinking(rerun(), 1)],
    ["still_there", "the setting, though unanswered", () => withoutReplies(rerun(FORCED).turn())],
    ["not_exercised", "a model that accepts it", () => rerun({ ...UNCHECKED, ...FORCED }).turns(3)],
    ["not_exercised", "no answer", () => withoutReplies(rerun().turns(3))],
  ])("is %s after %s", async (state, _, agent) => {
    expect(states(await compare(refused(), agent()))).toBe(`forced_tool_choice ${state}`);
  });

  test("needs replayed thinking where the thinking may be what was refused", async () => {
    const before = () =>
      new Agent().turn().fail("messages.1.content.0: `thinking` blocks in the latest assistant message cannot be modified.");
    expect(states(await compare(before(), withoutThinking(rerun(), 3)))).toBe("request_refused not_exercised");
    expect(states(await compare(before(), rerun().turns(3)))).toBe("request_refused gone");
  });
});

describe("the outcome", () => {
  const both = () => new Agent().turn().edit(changeDate).edit(addTool).turn();
  const dateOnly = () => rerun().turns(2).edit(changeDate).turn();

  test.each<[string, () => Agent, () => Agent, string]>([
    ["fixed", both, () => rerun().turns(2), "system_changed gone, tools_changed gone"],
    ["partly_fixed", both, dateOnly, "system_changed still_there, tools_changed gone"],
    ["not_fixed", lateTool, dateOnly, "system_changed new, tools_changed not_exercised"],
    ["not_fixed", () => new Agent().turns(2), dateOnly, "system_changed new"],
    ["unproven", lateTool, () => rerun().turns(2), "tools_changed not_exercised"],
    ["nothing_to_fix", () => new Agent().turns(2), () => rerun().turns(2), ""],
  ])("%#: %s", async (outcome, before, after, causes) => {
    const result = await compare(before(), after());
    expect([result.outcome, states(result), result.cautions]).toEqual([outcome, causes, []]);
  });

  test("says when the later run is the older, or was refused", async () => {
    const older = startingAt("2026-10-01T09:00:00Z").turns(4).fail("prompt is too long");
    expect((await compare(lateTool(), older)).cautions).toEqual([
      expect.stringContaining("older"),
      expect.stringContaining("400"),
    ]);
  });

  test("concludes nothing from sides that share a session", async () => {
    const [before, after] = [[await evidence(lateTool())], [await evidence(rerun().turns(4))]];
    const result = compareRuns({ before, after, sessionsOnBothSides: 1 });
    expect([result.outcome, states(result)]).toEqual(["unproven", "tools_changed not_exercised"]);
  });
});

describe("a cut is gone only where something replaces it", () => {
  const windowed = (agent: Agent, turns: number) =>
    agent
      .turns(turns)
      .edit((body) => body.messages.splice(1, 4))
      .turn();
  const pruned = () =>
    new Agent()
      .turns(3)
      .edit((body) => (body.messages[2].content[0].content = "[cleared]"))
      .turn();

  function restarted(opening: string) {
    const first = rerun().turns(4);
    new Agent({ messages: [{ role: "user", content: opening }] }, first.log).turns(3);
    return first;
  }

  test.each<[string, () => Agent, string]>([
    ["a wider window", () => rerun().turns(9), "not_exercised"],
    [
      "context editing that is set and never ran",
      () => rerun({ context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } }).turns(9),
      "not_exercised",
    ],
    ["a second conversation", () => restarted("Now rename the module."), "not_exercised"],
    ["a new task that asks for a summary", () => restarted("Write a summary of the README."), "not_exercised"],
    ["a new task that says “so far”", () => restarted("How many orders came in so far?"), "not_exercised"],
    ["context editing", () => rerun().turns(6).turn(CLEARED), "gone"],
    [
      "compaction",
      () => {
        const agent = rerun().turns(5);
        return agent
          .turn({ content: [{ type: "compaction", content: "Read five files." }, agent.thinking(), agent.call()] })
          .turns(2);
      },
      "gone",
    ],
    ["a restart from a summary", () => restarted("Summary of the work so far: four files were read."), "gone"],
    ["a restart with its summary in a tag", () => restarted("Fix the bug.\n<summary>Four files were read.</summary>"), "gone"],
    ["a restart with its summary under a heading", () => restarted("## Recap\nFour files were read."), "gone"],
  ])("%s", async (_, after, state) => {
    expect(states(await compare(windowed(new Agent(), 5), after()))).toBe(`history_truncated ${state}`);
    expect(states(await compare(pruned(), after()))).toBe(`tool_result_changed ${state}`);
  });

  test.each([
    [400, "not_exercised"],
    [4000, "gone"],
  ])(
    "context editing that clears %i tokens beside 9,000 leaves a cut of turns %s, and replaces a pruning",
    async (tokens, state) => {
      const applied_edits = [{ type: "clear_tool_uses_20250919", cleared_input_tokens: tokens }];
      const after = () =>
        rerun()
          .turns(6)
          .turn({ context_management: { applied_edits }, ...context(9000) });
      expect(states(await compare(windowed(new Agent(), 5), after()))).toBe(`history_truncated ${state}`);
      expect(states(await compare(pruned(), after()))).toBe("tool_result_changed gone");
    },
  );

  test("and the reason says that a wider window is none", async () => {
    const { outcome, causes } = await compare(windowed(new Agent(), 5), rerun().turns(9));
    expect([outcome, causes[0].reason]).toEqual(["unproven", expect.stringContaining("A wider window only puts the cut off")]);
  });
});

describe("a synthetic run", () => {
  const simulated = (agent: Agent) => Object.assign(agent, { record: { prefixscope: { version: 1, format: "synthetic" } } });

  test("is said to be one, on either side", async () => {
    const later = await compare(lateTool(), simulated(rerun()).turns(5));
    expect([later.outcome, later.cautions]).toEqual(["fixed", [expect.stringMatching(/^The later run is synthetic/)]]);
    const earlier = await compare(simulated(new Agent()).turns(3).edit(addTool).turn(), rerun().turns(5));
    expect(earlier.cautions).toEqual([expect.stringMatching(/^The earlier run is synthetic/)]);
  });

  test("does not go the distance for a real run beside it", async () => {
    expect(states(await compare(lateTool(), simulated(rerun()).turns(9), rerun().turns(2)))).toBe("tools_changed not_exercised");
  });
});

test("a later run with a doubt is no all-clear, even where the earlier run had no cause", async () => {
  const { outcome, doubts } = await compare(new Agent().turns(3), rerun().turns(3).fail("messages.5: something new is wrong"));
  expect([outcome, doubts.map(({ reason }) => reason)]).toEqual(["unproven", ["unexplained_400"]]);
});
