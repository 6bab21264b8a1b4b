import { expect, test } from "vitest";
import { collectEvidence, compareRuns } from "@/lib/engine";
import { ADAPTIVE, Agent, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { anthropicSdk, callsOf, genAi, openinference, otlpLines } from "@/test/support/traces";
import { CHAT_SHAPE_WRITERS } from "@/test/support/writers/chat-shape";

const agent = () => new Agent({ thinking: ADAPTIVE }).turns(3);
const reword = (body) => (body.system = "You are a careful analyst.");
const reworded = () => agent().edit(reword).turn();
const spansOf = (writer, run: Agent) => otlpLines(callsOf(run).map((call) => writer(call)));
const evidence = async (log) => collectEvidence((await judge(log)).examination);
const compare = async (before: Agent, ...after) =>
  compareRuns({ before: [await evidence(before)], after: await Promise.all(after.map(evidence)) });

test.each([
  ["has no signatures", spansOf(genAi, agent().turns(2)), "as it is sent"],
  ["has no signatures and leaves out the tools", spansOf(anthropicSdk, agent().turns(2)), "as it is sent"],
  ["is in OpenAI's chat shape", CHAT_SHAPE_WRITERS[0].write(callsOf(agent().turns(2))), "upstream side"],
])("a later run that %s can never prove a fix, and shows only that the edit is absent", async (fault, after, advice) => {
  const { outcome, sentence, cautions, causes } = await compare(reworded(), after);
  expect([outcome, sentence]).toEqual(["unproven", "This source cannot prove a fix: 1 not provable."]);
  expect(cautions[0]).toContain(`The later run's log ${fault}, so it can never show that a cause is gone`);
  expect(cautions[0]).toContain(advice);
  expect(causes).toMatchObject([{ state: "not_exercised", unprovable: true }]);
  expect(causes[0].reason).toMatch(/^The edit no longer appears\..*reached turn 5 without it\..*no proof/);
});

test.each([
  ["a changed tool", () => agent().edit((body) => body.tools.push(tool("plot")))],
  ["stripped thinking", () => agent().strip(3)],
])("spans without tools or signatures do not claim that %s is absent", async (_, broken) => {
  const { causes } = await compare(broken().turn(), spansOf(anthropicSdk, agent().turns(2)));
  expect(causes[0].reason).toContain("would not show there even if it remained");
});

test("a run that stopped too early is not said to lack the edit", async () => {
  const { causes } = await compare(reworded(), spansOf(genAi, agent()));
  expect(causes[0].reason).toContain("had no chance to. The later run stopped at turn 3");
});

test("an edit that such a source shows is still there", async () => {
  const { outcome, cautions } = await compare(reworded(), spansOf(genAi, reworded()));
  expect([outcome, cautions[0]]).toEqual(["not_fixed", expect.stringContaining("can never show")]);
});

test("one such session among full ones is named as a part", async () => {
  const { outcome, cautions } = await compare(reworded(), agent().turns(2), spansOf(genAi, agent().turns(2)));
  expect([outcome, cautions[0]]).toEqual(["unproven", expect.stringMatching(/^Part of the later run's log/)]);
});

test("spans with the whole request prove a fix", async () => {
  expect(await compare(reworded(), spansOf(openinference, agent().turns(2)))).toMatchObject({ outcome: "fixed", cautions: [] });
});
