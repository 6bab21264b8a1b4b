import { describe, expect, test } from "vitest";
import { examine } from "@/lib/engine";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { Agent, text } from "@/test/support/conversation";
import { issued, playRun } from "@/test/support/random-runs";
import { jsonLines, read } from "@/test/support/read";

/** Each request's parent, and its blocks: r reused, . not reused, d damaged, - stripped. */
async function linked(...logs: unknown[][]) {
  const log = await read(Object.fromEntries(logs.map((records, number) => [`log-${number}`, jsonLines(records)])));
  const { requests, requestOf, replayOf } = examine(log, { models });
  const blocksUpTo = (turn): string => {
    if (!turn) return "";
    const { blocks, stripped } = replayOf(turn);
    const own = blocks.map(({ reused, damaged }) => (damaged ? "d" : reused ? "r" : ".")).join("");
    return blocksUpTo(turn.previous) + own + "-".repeat(stripped.length);
  };
  return {
    parents: requests.map(({ link }) => link && requestOf(link.parent).index),
    blocks: requests.map(({ exchange }) => blocksUpTo(exchange.history.turn)),
    causes: log.causes,
  };
}

describe.each([true, false])("with replies logged: %s", (replies) => {
  const recordsOf = ({ log }: Agent) => log.records.map((record) => (replies ? record : { ...record, response: undefined }));

  describe.each(["test-signature", issued("", "stub")])("a stub's signature %#", (signature) => {
    const stub = () => ({ type: "thinking", thinking: "", signature });

    function stubbed(withCalls: boolean) {
      const agent = new Agent();
      const rest = (step: number) => [text(`Step ${step}.`), ...(withCalls ? [agent.call()] : [])];
      agent.turn({ content: [stub(), text("Let me look."), stub(), ...rest(0)] });
      for (const step of [1, 2, 3]) agent.turn({ content: [stub(), ...rest(step)] });
      return recordsOf(agent);
    }

    const MARKED = { parents: [null, 0, 1, 2], blocks: ["", "rr", "rrr", "rrrr"], causes: [] };

    test.each([true, false])("is marked, and harms no block (with tool calls: %s)", async (withCalls) => {
      expect(await linked(stubbed(withCalls))).toEqual(MARKED);
    });

    test("is marked where each request has its own file", async () => {
      expect(await linked(...stubbed(true).map((record) => [record]))).toEqual(MARKED);
    });

    test("links no two conversations of a file", async () => {
      const first = new Agent();
      const agents = [first, first.fork().edit((body) => (body.messages[0].content = "Other work."))];
      for (const agent of [...agents, ...agents]) agent.turn({ content: [stub(), agent.call()] });
      expect(await linked(recordsOf(first))).toEqual({ parents: [null, null, 0, 1], blocks: ["", "", "r", "r"], causes: [] });
    });
  });

  test("a signature that two unrelated files use once each is not reused", async () => {
    const run = { replies, signatures: "counted", sameText: false } as const;
    expect((await linked(playRun(run, 0), playRun(run, 1))).blocks).toEqual(["", ".", "..", "", ".", ".."]);
  });

  test("nor is that of a whole reply that was served twice", async () => {
    const first = new Agent();
    const content = [first.thinking(), first.call()];
    const agents = [first, first.fork().edit((body) => (body.messages[0].content = "Other work."))];
    for (const agent of agents) agent.turn({ content });
    for (const agent of agents) agent.turn();
    expect(await linked(recordsOf(first))).toEqual({ parents: [null, null, 0, 1], blocks: ["", "", ".", "."], causes: [] });
  });

  test.each([
    ["in its own turn", 1, "..."],
    ["in the next turn", 3, "..."],
  ])("nor is that of a block which the client sends again %s", async (_, messageIndex, blocks) => {
    const agent = new Agent().turns(2);
    agent.messages[messageIndex].content.unshift(agent.messages[1].content[0]);
    const found = await linked(recordsOf(agent.turn()));
    expect(found.blocks.at(-1)).toBe(blocks);
    expect(found.causes).not.toEqual([]);
  });
});
