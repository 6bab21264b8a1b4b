import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { issued, playRun, type Run, runs } from "@/test/support/random-runs";
import { type Files, jsonLines, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

const RUNS = { seed: 20261226, numRuns: runCount(100) };
const filesOf = (logs: unknown[][]): Files => Object.fromEntries(logs.map((log, number) => [`run-${number}`, jsonLines(log)]));
const played = (habits: Partial<Run>[]) => filesOf(habits.map(playRun));
const statuses = ({ report }) => report.conversations.map(({ status }) => status);
const turns = (...edits) => edits.map((edit) => ({ calls: true, edit }));
const chat = (...edits) => edits.map((edit) => ({ calls: false, edit }));

/** All that a report says of each request and finding, with a conversation named by its first request. */
function resultsOf({ report }, nameOf = ({ file, index }) => `${file}#${index}`) {
  return [
    ...report.requests.map(({ turn, parent, blocks, ...place }) =>
      JSON.stringify([nameOf(place), turn, parent && [nameOf(parent), parent.reason], blocks]),
    ),
    ...report.findings.map(
      ({ firstRequest, cause, path, blocksLost }) => `${nameOf(firstRequest)} ${cause} ${path} ${blocksLost}`,
    ),
    ...report.conversations.map(({ status, turns }) => `${status} ${turns}`),
  ].sort();
}

async function expectSameAsApart(files: Files) {
  const entries = Object.entries(files);
  const apart = (await Promise.all(entries.map(([name, log]) => read({ [name]: log })))).flatMap((one) => resultsOf(one)).sort();
  expect(resultsOf(await read(Object.fromEntries(entries.toReversed())))).toEqual(apart);
  const together = await read(files);
  expect(resultsOf(together)).toEqual(apart);
  return together;
}

test("unrelated files give the same results together as apart", () =>
  fc.assert(
    fc.asyncProperty(runs(), async (habits) => void (await expectSameAsApart(played(habits)))),
    RUNS,
  ));

test("runs that follow one another give the same results in one file as with a file for each request", () =>
  fc.assert(
    fc.asyncProperty(
      runs({
        timed: fc.constant(true),
        turns: fc.array(fc.record({ calls: fc.boolean(), edit: fc.constantFrom("none", "date", "strip", "overload") }), {
          minLength: 2,
          maxLength: 5,
        }),
      }),
      async (habits) => {
        const records = habits.flatMap(playRun);
        const whole = await read(jsonLines(records));
        const cut = await read(filesOf(records.map((record) => [record])));
        const parents = ({ report }, placeOf) => report.requests.map(({ parent }) => parent && placeOf(parent));
        expect(parents(cut, ({ file }) => Number(file.slice(4)))).toEqual(parents(whole, ({ index }) => index));
        expect(cut.report.conversations.length).toBe(whole.report.conversations.length);
      },
    ),
    RUNS,
  ));

describe("two files", () => {
  test("whose recorder scrubs ids to the same values gain no finding from each other", async () => {
    const run = { callIds: "scrubbed", signatures: "scrubbed", replyIds: "none", timed: false, sameOpening: false } as const;
    const together = await expectSameAsApart(played([run, run, { ...run, signatures: "none" }]));
    expect([statuses(together), together.causes]).toEqual([["healthy", "healthy", "untested"], []]);
  });

  test("with the same replies, both stripped of their thinking, each hold their own parent", async () => {
    const run = { turns: chat("none", "strip") };
    const together = await expectSameAsApart(played([run, run]));
    expect(statuses(together)).toEqual(["reasoning_lost", "reasoning_lost"]);
  });

  test("of which one has the other's tool id in a made-up history keep their results", async () => {
    const recorded = playRun({ timed: false }, 0);
    const call = { ...recorded[0].response.body.content.at(-1), input: { path: "other" } };
    const result = { type: "tool_result", tool_use_id: call.id, content: "Done." };
    const messages = [
      { role: "user", content: "Another test." },
      { role: "assistant", content: [call] },
      { role: "user", content: [result] },
    ];
    const borrower = new Agent({ messages }).turn();
    expect(statuses(await expectSameAsApart(filesOf([recorded, borrower.log.records])))).toEqual(["healthy", "untested"]);
  });

  test("of which one has the other's thinking block in a made-up history keep their results", async () => {
    const recorded = playRun({}, 0);
    const content = [recorded[0].response.body.content[0], text("Made up.")];
    const messages = [
      { role: "user", content: "Another test." },
      { role: "assistant", content },
      { role: "user", content: "Go on." },
    ];
    const together = await expectSameAsApart(filesOf([recorded, new Agent({ messages }).turn().log.records]));
    expect(statuses(together).sort()).toEqual(["healthy", "unknown"]);
  });

  test("whose threads name the same message ids each continue their own", async () => {
    const logs = [0, 1].map((number) => {
      const records = playRun({ replyIds: "counted", sameOpening: false, timed: false }, number);
      for (const [step, { request }] of records.slice(1).entries()) {
        const thread = { type: "continue", previous_message_id: `msg_${step}` };
        Object.assign(request.body, { thread, messages: request.body.messages.slice(-1) });
      }
      return records;
    });
    expect(statuses(await expectSameAsApart(filesOf(logs)))).toEqual(["healthy", "healthy"]);
  });

  test("of which one starts late are not linked by equal text where the signatures differ", async () => {
    const run = { turns: chat("none", "none", "none") };
    const together = await expectSameAsApart(filesOf([playRun(run, 0), playRun(run, 1).slice(1)]));
    expect([together.report.conversations.length, together.causes]).toEqual([2, []]);
  });

  test("of which one was refused at its opening, and the other has the fix, are two conversations", async () => {
    const fixed = new Agent();
    const refused = fixed.fork().edit((body) => (body.tool_choice = { type: "any" }));
    refused.fail("tool_choice: type any is not supported");
    const [first, ...rest] = fixed.turns(2).log.records;
    expect((await expectSameAsApart(filesOf([[first], rest]))).report.conversations).toHaveLength(2);
  });

  /** Two runs with the very same first request, in logs that have no times to tell them apart. */
  function twins(habits: Partial<Run>, second: Partial<Run> = {}) {
    const logs = [playRun({ ...habits, timed: false }, 0), playRun({ ...habits, ...second, timed: false }, 1)];
    for (const { request } of logs.flat()) request.body.max_tokens = 4000;
    return filesOf(logs);
  }

  describe.each([
    ["got different replies with no id", { replyIds: "none" }],
    ["got different replies with a mock's one id", { replyIds: "counted" }],
    ["have no replies, and whose successors replay different signatures,", { replies: false, callIds: "counted" }],
  ] as const)("whose equal openings %s", (_, habits) => {
    const files = twins({ ...habits, turns: turns("none", "none", "date") }, { turns: turns("none", "none", "none") });

    test("are two conversations", async () => {
      const together = await expectSameAsApart(files);
      expect(statuses(together)).toEqual(["broken", "healthy"]);
      expect(new Set(together.report.conversations.map(({ id }) => id)).size).toBe(2);
    });

    test("are no more beside their copies or their export, which gives the same report", async () => {
      const log = await read(files);
      expect((await read({ ...files, a: files["run-1"], b: files["run-0"], export: log.exported })).keys).toEqual(log.keys);
      const again = await read(log.exported);
      expect([again.keys, again.verdicts, again.report.conversations]).toEqual([
        log.keys,
        log.verdicts,
        log.report.conversations,
      ]);
    });
  });

  test("of which one is the start of the other hold one conversation, without replies too", async () => {
    const records = playRun({ timed: false, replies: false }, 0);
    const log = await read(filesOf([records.slice(0, 1), records.slice(0, 2), records]));
    expect([log.keys.length, statuses(log)]).toEqual([3, ["healthy"]]);
  });

  test("that have one call in common, amid others, both go on from it", async () => {
    const run = { signatures: "none", replyIds: "none", timed: false, turns: chat("none", "none") } as const;
    const [opening, second] = playRun(run, 0);
    const other = structuredClone(second);
    other.request.body.messages.at(-1).content = "Try another way.";
    const { report } = await read(
      filesOf([
        [opening, second],
        [...playRun({ timed: false }, 1), opening, other],
      ]),
    );
    expect(report.requests.at(-1).parent).toMatchObject({ file: "run-0", index: 0 });
  });

  test("that log one call, with and without its signature, hold one request", async () => {
    const [record] = playRun({}, 0);
    const lossy = structuredClone(record);
    lossy.response.body.content[0].signature = "";
    expect((await read(filesOf([[record], [lossy]]))).keys).toHaveLength(1);
  });
});

describe("a conversation that is split over files", () => {
  const HABITS: [string, Partial<Run>][] = [
    ["as the API issues them", {}],
    ["scrubbed", { callIds: "scrubbed", signatures: "scrubbed" }],
    ["a mock's", { callIds: "counted", signatures: "counted" }],
    ["absent", { signatures: "none", turns: chat("none", "none", "date", "none") }],
    ["in no logged reply", { replies: false }],
  ];

  test.each(HABITS)("joins where its ids are %s, in either order and without times", async (_, habits) => {
    const records = playRun({ turns: turns("none", "none", "date", "none"), ...habits, timed: false }, 0);
    const whole = await read(jsonLines(records));
    expect(whole.report.conversations).toHaveLength(1);
    for (const logs of [[records.slice(0, 2), records.slice(2)], records.map((record) => [record])]) {
      for (const order of [logs, logs.toReversed()]) {
        const cut = await read(filesOf(order));
        const outline = (log) => [statuses(log), log.causes, log.verdicts.toSorted()];
        expect(outline(cut)).toEqual(outline(whole));
      }
    }
  });

  test("follows its signature into the file before, though its own has the opening of another run", async () => {
    const [[opening, second], [other]] = [playRun({}, 0), playRun({ replies: false }, 0)];
    other.timestamp = "2026-10-05T09:00:15Z";
    const { report } = await read(filesOf([[opening], [other, second]]));
    expect(report.requests.at(-1).parent).toMatchObject({ file: "run-0", reason: "signature" });
  });

  test("joins an overloaded opening to its retry", async () => {
    const records = playRun({ turns: turns("overload", "none") }, 0);
    expect((await read(filesOf([records.slice(0, 1), records.slice(1)]))).report.conversations).toHaveLength(1);
  });
});

describe("runs in one file", () => {
  const sizes = ({ report }) => report.conversations.map((conversation) => conversation.turns);

  test.each<[string, Partial<Run>]>([
    ["the same words and no thinking", { signatures: "none", turns: chat("none", "none", "none") }],
    ["the same scrubbed ids", { signatures: "none", callIds: "scrubbed" }],
    ["no replies, and a mock's tool ids", { replies: false, callIds: "counted" }],
    ["no replies, and a stub's signature", { replies: false, signatures: "stub" }],
  ])("with %s are a conversation each", async (_, habits) => {
    expect(sizes(await read(jsonLines([0, 1, 2].flatMap((number) => playRun(habits, number)))))).toEqual([3, 3, 3]);
  });

  test("are two where the replies to one logged opening have different signatures", async () => {
    const [first, second] = [0, 1].map((number) => playRun({ replies: false }, number));
    expect(sizes(await read(jsonLines([...first, ...second.slice(1)])))).toEqual([3, 2]);
  });

  test("are still told apart when there are more than are weighed at a time", async () => {
    const run = { signatures: "none", turns: chat("none", "none") } as const;
    const records = Array.from({ length: 80 }, (_, number) => playRun(run, number)).flat();
    expect(sizes(await read(jsonLines(records)))).toEqual(Array(80).fill(2));
  });
});

describe("equal text beside another signature", () => {
  const signature = issued("", "first");

  function replayed(sent: string, refusal?: string) {
    const agent = new Agent().turn({
      content: [{ type: "thinking", thinking: "", signature }, text("The refund is rounded twice.")],
    });
    agent.edit(changeDate).messages[1].content[0].signature = sent;
    return read(String((refusal ? agent.fail(refusal) : agent.turn()).log));
  }

  test("is another reply where the API accepted that signature", async () => {
    expect((await replayed(issued("", "second"))).verdicts).toEqual(["", "unknown"]);
  });

  test.each([
    ["it was cut", signature.slice(0, 30), undefined],
    ["it was scrubbed", "sig_REDACTED", undefined],
    ["the API called it invalid", issued("", "second"), "messages.1.content.0: Invalid `signature` in `thinking` block"],
  ])("is damage where %s", async (_, sent, refusal) => {
    expect((await replayed(sent, refusal)).verdicts).toEqual(["", "bad_signature"]);
  });
});
