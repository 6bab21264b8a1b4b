import { expect, test } from "vitest";
import { answerQuery } from "@/lib/report/answer-query";
import { ADAPTIVE, Agent, bound, changeDate, dropped, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

async function repaired(source) {
  const { examination, view } = await judge(source);
  const requestIndex = view.conversations[0].repairRequestIndex;
  return requestIndex === undefined ? null : answerQuery(examination, { kind: "repair", requestIndex });
}
const at = (...messageIndexes) => messageIndexes.map((index) => `messages.${index}.content.0`);
const strict = () => new Agent({ thinking: ADAPTIVE });

test("a healthy conversation needs none", async () => {
  expect(await repaired(strict().turns(3))).toBeNull();
});

test("blocks before the edit stay", async () => {
  const agent = strict()
    .turns(4)
    .edit((b) => (b.messages[4].content[0].content = "Cleared."))
    .fail(bound("messages.5.content.0"));
  const { removedPaths, body } = await repaired(agent);
  expect(removedPaths).toEqual(at(5, 7));
  expect(JSON.parse(body)).toEqual(agent.strip(5, 7).body);
});

test("after a gap, the shorter side goes", async () => {
  expect((await repaired(strict().turns(6).strip(3).fail(bound("messages.5.content.0")))).removedPaths).toEqual(at(1));
  expect((await repaired(strict().turns(6).strip(9).fail(bound("messages.11.content.0")))).removedPaths).toEqual(at(11));
});

test("blocks that another model wrote stay", async () => {
  expect(
    await repaired(
      strict()
        .turns(2)
        .edit((b) => (b.model = "claude-opus-5-5"))
        .turn(),
    ),
  ).toBeNull();
});

test("where only the 400 is known, the block that it names goes with all after it", async () => {
  const agent = strict().turns(3).fail(bound("messages.3.content.0"));
  agent.log.records.splice(0, 3);
  expect(await repaired(agent)).toMatchObject({ removedPaths: at(3, 5), unknownBlocks: 1 });
});

test("a damaged signature goes, even at the head of the chain", async () => {
  const agent = strict()
    .turn()
    .edit((b) => (b.messages[1].content[0].signature += "x"));
  expect((await repaired(agent.fail("Overloaded", 529))).removedPaths).toEqual(at(1));
});

test("a reported drop names all its victims, so later blocks stay", async () => {
  const agent = new Agent().turns(3).turn({ input_transformations: [dropped("messages.1.content.0")] });
  const { examination } = await judge(agent);
  expect(answerQuery(examination, { kind: "repair", requestIndex: 3 })).toMatchObject({ removedPaths: at(1), unknownBlocks: 0 });
});

test("a message that held only thinking goes too", async () => {
  const agent = strict();
  agent
    .turn({ content: [agent.thinking()] })
    .edit(changeDate)
    .fail(bound("messages.1.content.0"));
  expect(JSON.parse((await repaired(agent)).body).messages.map(({ role }) => role)).toEqual(["user", "user"]);
});

test("the rest of the text is exact", async () => {
  const agent = strict();
  agent
    .turn({ content: [agent.thinking(), text('Odd: "],[{" \\'), { ...agent.call(), input: "EXACT" }] })
    .edit(changeDate)
    .fail(bound("messages.1.content.0"));
  const exact = '{"b":1.50,"2":12345678901234567890,"1":[]}';
  const { body } = await repaired(String(agent.log).replaceAll('"EXACT"', exact));
  expect(body).toBe(JSON.stringify(agent.strip(1).body).replace('"EXACT"', exact));
});
