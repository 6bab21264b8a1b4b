import fc from "fast-check";
import { expect, test } from "vitest";
import { groupRequests } from "@/lib/engine";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { Agent } from "@/test/support/conversation";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { playRun } from "@/test/support/random-runs";
import { jsonLines, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

async function grouped(records: unknown[]) {
  const log = await read(jsonLines(records));
  const grouping = groupRequests(log, BUILT_IN_MODELS);
  const indexes = (lists) => lists.map((list) => list.map(({ place }) => place.index));
  return { ...grouping, log, groups: indexes(grouping.groups), weakTies: indexes(grouping.weakTies) };
}

test("a group is one conversation, or those that have one session id", async () => {
  const [first, second, third] = [0, 1, 2].map((number) => playRun({}, number));
  const named = [...first, ...third].map((record) => ({ ...record, session: "one" }));
  expect((await grouped([...named, ...second])).groups).toEqual([
    [0, 1, 2, 3, 4, 5],
    [6, 7, 8],
  ]);
});

test("a request shares a key with its parent, though each is read alone", () =>
  fc.assert(
    fc.asyncProperty(steps({ ...APPENDS, ...EDITS }), async (script) => {
      const { records } = play(script).log;
      const alone = await Promise.all(records.map((record) => grouped([record])));
      const keys = alone.map(({ log: { requests }, keys, farKeys }) => [...keys(requests[0]), ...farKeys(requests[0])]);
      for (const { index, parent } of (await grouped(records)).log.report.requests) {
        if (parent) expect(keys[index].filter((key) => keys[parent.index].includes(key))).not.toEqual([]);
      }
    }),
    { seed: 20261226, numRuns: runCount(25) },
  ));

test("requests with nothing in common share no key", async () => {
  const run = { sameOpening: false, sameText: false };
  const { log, keys } = await grouped([...playRun(run, 0), ...playRun(run, 1)]);
  const first = log.requests.slice(0, 3).flatMap(keys);
  const second = log.requests.slice(3).flatMap(keys);
  expect(first.filter((key) => second.includes(key))).toEqual([]);
});

test("only a request without a parent has far keys, and they reach its oldest reply", async () => {
  const { records } = new Agent().turns(6).log;
  const opening = await grouped(records.slice(0, 1));
  const late = await grouped(records.slice(4));
  const reached = (keys: string[]) => opening.keys(opening.log.requests[0]).some((key) => keys.includes(key));
  const [orphan, child] = late.log.requests;
  expect([reached(late.keys(orphan)), reached(late.farKeys(orphan)), late.farKeys(child)]).toEqual([false, true, []]);
});

test("a tie is weak unless it rests on a signature that the API issued", async () => {
  expect((await grouped(playRun({}, 0))).weakTies).toEqual([]);
  for (const signatures of ["counted", "none"] as const) {
    expect((await grouped(playRun({ signatures }, 0))).weakTies).toEqual([
      [1, 0],
      [2, 1],
    ]);
  }
});

test("files of one name are two files where two imports brought them", async () => {
  // Within a file, a mock's tool id in its context outweighs an edit of the call.
  const agent = new Agent().turn().strip(1);
  agent.messages[1].content[0].input = { path: "other" };
  const { log } = await grouped(agent.turn().log.records);
  const count = (importIdOf) => {
    const requests = log.requests.map((request, index) => ({ ...request, importId: importIdOf(index) }));
    return groupRequests({ ...log, requests }, BUILT_IN_MODELS).groups.length;
  };
  expect([count(() => "one"), count(String)]).toEqual([1, 2]);
});
