import { describe, expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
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

/** The verdicts of the repaired request, sent next. */
async function resent(agent, { body }) {
  agent.send(undefined, JSON.parse(body));
  return (await judge(agent)).last;
}

test("blocks that had held and must go are explained, and failing ones need no word", async () => {
  const { cautions } = await repaired(strict().turns(6).strip(3).fail(bound("messages.5.content.0")));
  expect(cautions).toEqual([expect.stringMatching(/1 block that had stayed valid: .* no gap/)]);
  expect((await repaired(strict().turns(2).edit(changeDate).fail(bound("messages.1.content.0")))).cautions).toEqual([]);
});

describe("adjacent thinking", () => {
  const withRun = (...between) => {
    const agent = strict();
    return agent.turn({ content: [agent.thinking(), ...between, agent.thinking(), agent.call()] });
  };

  test.each([0, 1])("goes whole where the request lacks block %i of it", async (index) => {
    const agent = withRun().edit((b) => b.messages[1].content.splice(index, 1));
    agent.send(undefined);
    expect(await repaired(agent)).toMatchObject({ removedPaths: at(1), cautions: [expect.stringContaining("all or none")] });
  });

  test.each([0, 1])("goes whole where block %i of it is damaged, and later turns stay", async (index) => {
    const agent = withRun()
      .turns(2)
      .edit((b) => (b.messages[1].content[index].signature += "x"))
      .fail("Overloaded", 529);
    const repair = await repaired(agent);
    expect(repair.removedPaths).toEqual(["messages.1.content.0", "messages.1.content.1"]);
    expect(await resent(agent, repair)).toEqual(["valid", "valid"]);
  });

  test("goes whole where it is out of order", async () => {
    const agent = withRun().edit(({ messages: [, { content }] }) => content.unshift(...content.splice(1, 1)));
    expect((await repaired(agent.fail(bound("messages.1.content.1")))).keptBlocks).toBe(0);
  });

  test("counts block by block when a side of a gap is chosen", async () => {
    const agent = withRun().turns(2).strip(3).fail(bound("messages.5.content.0"));
    expect((await repaired(agent)).removedPaths).toEqual(at(5));
  });

  test.each(["Let me look.", ""])("is not thinking with the text '%s' between", async (words) => {
    const agent = withRun(text(words)).edit((b) => b.messages[1].content.shift());
    agent.send(undefined);
    expect(await repaired(agent)).toBeNull();
  });
});

describe("a message that is left empty after a system-role message", () => {
  const emptied = (system) => {
    const agent = new Agent().edit((b) => b.messages.push({ role: "system", ...system }));
    return agent
      .turn({ content: [agent.thinking()] })
      .edit(changeDate)
      .turns(2);
  };
  const roles = ({ body }) => JSON.parse(body).messages.map(({ role }) => role);

  test("is filled, and the blocks after that edit go", async () => {
    const repair = await repaired(emptied({ content: "Be brief." }));
    expect(roles(repair)).toEqual(["user", "system", "assistant", "user", "assistant", "user"]);
    expect(JSON.parse(repair.body).messages[2].content).toEqual([text("(no reply)")]);
    expect(repair).toMatchObject({
      removedPaths: at(2, 4),
      cautions: [expect.stringContaining("(no reply)"), expect.any(String)],
    });
  });

  test("goes where that message only sets the effort, which may stand anywhere", async () => {
    const repair = await repaired(emptied({ content: [], output_config: { effort: "low" } }));
    expect([roles(repair), repair.keptBlocks]).toEqual([["user", "system", "user", "assistant", "user"], 1]);
  });
});

test.each([
  ["masked or cut", (agent) => agent.messages.push({ role: "user", content: "[REDACTED]" })],
  ["masked or cut", (agent) => agent.messages.push({ role: "user", content: "A... (litellm_truncated skipped 900 chars) ..." })],
  ["lacks part of this request: its tools", (agent) => (agent.record = { prefixscope: { version: 1, unlogged: ["tools"] } })],
  ["masked on import", (agent) => (agent.body.metadata = { user_id: "someone" })],
  [
    "part of a URL was masked",
    (agent) => (agent.body.mcp_servers = [{ type: "url", name: "a", url: "https://a.example/s/k3yk3yk3y/sse" }]),
  ],
])("a body that is not all that was sent says so: %s", async (words, lose) => {
  const agent = strict().turn().edit(changeDate);
  lose(agent);
  expect((await repaired(agent.fail(bound("messages.1.content.0")))).cautions).toEqual([expect.stringContaining(words)]);
});

test("a 400 over something else is not passed off as repaired", async () => {
  const { cautions } = await repaired(strict().turn().edit(changeDate).fail("max_tokens: too large"));
  expect(cautions).toEqual([expect.stringContaining("may not be enough")]);
});
