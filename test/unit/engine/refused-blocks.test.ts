import { describe, expect, test } from "vitest";
import { repairRequestAt } from "@/lib/engine";
import { ADAPTIVE, Agent, bound, changeDate, text } from "@/test/support/conversation";
import { bothSides } from "@/test/support/gateway";
import { judge } from "@/test/support/judge";
import { jsonLines, read } from "@/test/support/read";

const modified = (path: string) =>
  `${path}: \`thinking\` or \`redacted_thinking\` blocks in the latest assistant message cannot be modified.`;

async function refusing(reply: (agent: Agent) => object[], fault: (content) => unknown, error: string) {
  const agent = new Agent({ thinking: ADAPTIVE }).turn();
  const content = reply(agent);
  agent
    .turn({ content: structuredClone(content) })
    .edit((body) => fault(body.messages[3].content))
    .fail(error);
  const result = await judge(agent);
  const { examination } = result;
  const repaired = repairRequestAt(examination, examination.requests.length - 1);
  return { ...result, content, repaired, fates: result.view.blocks.map(({ runs }) => runs.at(-1).fate) };
}

describe("a request that is refused over the shape of a reply", () => {
  const worded = (agent: Agent, thinking: string) => ({ ...agent.thinking(), thinking });

  test.each<[string, (agent: Agent) => object[], (content) => unknown, string, string[]]>([
    [
      "a lost key",
      (agent) => [agent.thinking(), agent.call()],
      (content) => delete content[0].thinking,
      "messages.3.content.0.thinking.thinking: Field required",
      ["unread", "rejected"],
    ],
    [
      "thinking moved to the front",
      (agent) => [worded(agent, "One."), text("Reading."), worded(agent, "Two."), agent.call()],
      (content) => content.splice(1, 0, ...content.splice(2, 1)),
      modified("messages.3.content.1"),
      ["unread", "unread", "rejected"],
    ],
  ])("%s: no block was read, and the repair puts the reply back", async (_, reply, fault, error, expected) => {
    const { fates, view, repaired, content, findings } = await refusing(reply, fault, error);
    expect(findings[0].fix.rescue).toContain("has the reply as the API returned it");
    expect([fates, view.conversations[0].repairRequestIndex]).toEqual([expected, 2]);
    expect(repaired).toMatchObject({ restoredPaths: ["messages.3"], removedPaths: [], cautions: [] });
    expect(JSON.parse(repaired.body).messages[3].content).toEqual(content);
  });

  test("an empty text block comes back as a space, which the API takes", async () => {
    const { repaired } = await refusing(
      (agent) => [agent.thinking(), text(""), agent.thinking(), agent.call()],
      (content) => content.splice(1, 1),
      modified("messages.3.content.1"),
    );
    expect(JSON.parse(repaired.body).messages[3].content[1]).toEqual(text(" "));
  });

  test("thinking that the client scrubbed is removed, and never put back", async () => {
    const { repaired, findings } = await refusing(
      (agent) => [worded(agent, "The key is FAKE123."), agent.call()],
      (content) => (content[0].thinking = "The key is ***."),
      modified("messages.3.content.0"),
    );
    expect(findings[0].fix.rescue).toMatch(/leaves out the failing blocks \(prefixscope repair\)\.$/);
    expect([repaired.restoredPaths, repaired.removedPaths, repaired.body.includes("FAKE123")]).toEqual([
      [],
      ["messages.3.content.0"],
      false,
    ]);
  });
});

test("a reshaped reply is not put back behind an edit, where it would fail again", async () => {
  const agent = new Agent({ thinking: ADAPTIVE }).turns(2).edit(changeDate);
  delete agent.messages[3].content[0].thinking;
  const { examination } = await judge(agent.fail("messages.3.content.0.thinking.thinking: Field required"));
  expect(repairRequestAt(examination, examination.requests.length - 1)).toMatchObject({
    restoredPaths: [],
    removedPaths: ["messages.1.content.0", "messages.3.content.0"],
  });
});

test("a reply that stripping emptied is put back", async () => {
  const agent = new Agent({ thinking: ADAPTIVE }).turn();
  agent.messages.push({ role: "system", content: "Plan mode is on." });
  const bare = [agent.thinking()];
  agent
    .turn({ content: bare })
    .strip(1)
    .edit((body) => body.messages.splice(4, 1));
  const { examination, findings } = await judge(
    agent.fail("messages.3: role 'system' must precede an 'assistant' message or end the array"),
  );
  const { body } = repairRequestAt(examination, examination.requests.length - 1);
  expect(findings.map(({ kind }) => kind)).toEqual(["reply_emptied"]);
  expect(
    JSON.parse(body)
      .messages.slice(3)
      .map(({ role }) => role),
  ).toEqual(["system", "assistant", "user"]);
});

test("a request that cannot be repaired says why", async () => {
  const { view } = await judge(new Agent({ temperature: 0 }).fail("temperature: not supported"));
  expect(view.conversations[0]).toMatchObject({
    repairRequestIndex: undefined,
    whyNoRepair: expect.stringContaining("none to remove or put back"),
  });
});

test("the blocks before the one that a 400 names were not read either", async () => {
  const agent = new Agent({ thinking: ADAPTIVE }).turns(2).edit((body) => (body.messages[2].content[0].content = "[cleared]"));
  const { view } = await judge(agent.fail(bound("messages.3.content.0")));
  expect(view.blocks.map(({ runs }) => runs.map(({ fate }) => fate))).toEqual([["kept", "unread"], ["rejected"]]);
});

test("a lone request's finding has the API's closing sentence, and what stands where it points", async () => {
  const agent = new Agent({ thinking: ADAPTIVE }).turns(3).edit(changeDate);
  agent.fail(`${bound("messages.5.content.0")} Content before this block differs, first at \`messages.4.content.0\`.`);
  const { findings } = await judge(jsonLines(agent.log.records.slice(-1)));
  expect(findings[0].message).toMatch(/first at `messages.4.content.0`.*`tool_result` block/);
});

describe("a beta header that the client sent and the API did not get", () => {
  function scoped() {
    const agent = new Agent({ thinking: ADAPTIVE });
    agent.request = {
      headers: { "anthropic-beta": "mid-conversation-system-clear-at-2026-08-21", "anthropic-version": "2023-06-01" },
    };
    agent.messages.push({ role: "system", clear_at: "next_user_message", content: "Be brief." });
    return agent.fail("messages.1.clear_at: Extra inputs are not permitted");
  }

  test("is the gateway's fault where both sides are logged", async () => {
    const { client, upstream } = bothSides(scoped(), () => {});
    for (const { request } of upstream) request.headers = { "anthropic-version": "2023-06-01" };
    const [finding] = (await read({ client: jsonLines(client), upstream: jsonLines(upstream) })).report.findings;
    expect(finding).toMatchObject({
      cause: "beta_header_missing",
      madeBy: "gateway",
      fix: { advice: expect.stringContaining("Change the gateway") },
    });
  });

  test("is not to be added where only the client is", async () => {
    expect((await judge(scoped())).findings[0].fix.advice).toContain("the client needs no change");
  });
});
