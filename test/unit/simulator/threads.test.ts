import { expect, test } from "vitest";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { StandIn } from "@/lib/simulator/stand-in";
import { applyFix } from "@/test/support/apply-fix";
import { tool } from "@/test/support/conversation";
import { SimulatedClient } from "@/test/support/simulated-client";

/** A client whose next request continues a thread. */
function inThread() {
  const client = new SimulatedClient({ calls: [] });
  const { id } = client.send({ thread: { type: "create" } }).body;
  Object.assign(client.body, { thread: { type: "continue", previous_message_id: id }, system: undefined, tools: undefined });
  return client;
}

const breakOf = async (client: SimulatedClient) =>
  (await client.judged()).findings.find(({ cause }) => cause === "thread_misused");

test.each([
  ["system", { system: "Be brief." }, undefined],
  ["system and tools", { system: "Be long.", tools: [tool("search")] }, undefined],
  ["another model", { model: "claude-opus-5-5" }, "thread_fingerprint_mismatch"],
  ["another effort", { output_config: { effort: "low" } }, "thread_fingerprint_mismatch"],
  ["fallbacks that the thread began without", { fallbacks: "default" }, "thread_fingerprint_mismatch"],
])("a continuation with %s is refused, and is accepted with the finding's fix", async (_, change, code) => {
  const client = inThread();
  const { status, body } = client.send(change);
  expect([status, body.error.details?.error_code]).toEqual([400, code]);
  const { fix, severity } = await breakOf(client);
  expect(severity).toBe("break");
  client.body = applyFix(fix.steps, { ...client.body, ...change }, null);
  expect(client.send().status).toBe(200);
});

test("a continuation with other beta headers is refused", async () => {
  const client = inThread();
  client.betas = [...client.betas, "other-2026-01-01"];
  expect(client.send().status).toBe(400);
  expect((await breakOf(client)).message).toContain("changed `anthropic-beta`");
});

test.each([
  ["system: null", () => ({ system: null }), "system: not allowed"],
  ["no id", () => ({ thread: { type: "continue" } }), "previous_message_id: Field required"],
  ["other skills", () => ({ container: { skills: [{ type: "anthropic", skill_id: "pdf" }] } }), "container.skills"],
  [
    "the previous response",
    ({ records, body }) => ({ messages: [{ role: "assistant", content: records[0].response.body.content }, ...body.messages] }),
    "previous response",
  ],
])("a continuation with %s is refused, and that is a break", async (_, change, words) => {
  const client = inThread();
  expect(client.send(change(client)).body.error.message).toContain(words);
  expect((await breakOf(client)).severity).toBe("break");
});

test("a stand-in does not hide a change of model", async () => {
  const client = new SimulatedClient({ calls: [] });
  client.call = { requestedModel: "claude-sonnet-4-5-20250929" };
  const { id } = client.send({ thread: { type: "create" } }).body;
  const continueAs = (requestedModel: string) => {
    client.call = { requestedModel };
    return client.send({ thread: { type: "continue", previous_message_id: id }, system: undefined, tools: undefined });
  };
  expect([continueAs("claude-opus-4-5").status, continueAs("claude-sonnet-4-5").status]).toEqual([400, 200]);
  expect((await breakOf(client)).message).toContain("created the thread: model");
});

test("the markers of a thread's system prompt count on every turn, and those of its stored messages do not", () => {
  const marked = (count: number) => Array(count).fill({ type: "text", text: "Read.", cache_control: { type: "ephemeral" } });
  const asking = (count: number) => [{ role: "user", content: marked(count) }];
  const client = new SimulatedClient({ calls: [] });
  const { id } = client.send({ thread: { type: "create" }, system: marked(2), messages: asking(2) }).body;
  Object.assign(client.body, { thread: { type: "continue", previous_message_id: id }, system: undefined, tools: undefined });
  expect(client.send({ messages: asking(3) }).body.error).toMatchObject({
    message: expect.stringContaining("Found 5."),
    details: { error_code: "thread_unsupported_request", unsupported: ["cache_control"] },
  });
  expect(client.send({ messages: asking(2) }).status).toBe(200);
});

test("a reply is continued once", async () => {
  const client = inThread();
  expect([client.send().status, client.send().body.error.details.error_code]).toEqual([200, "thread_already_continued"]);
  expect((await breakOf(client)).message).toContain("continued twice");
});

test.each([
  [{ compaction: { type: "summarize" } }, 400],
  [{ context_management: { edits: [{ type: "compact_20260112" }] } }, 400],
  [{ context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } }, 400],
  [{ context_management: { edits: [{ type: "clear_thinking_20251015", keep: "all" }] } }, 200],
])("a thread beside %j gets a %i", async (fields, status) => {
  const client = new SimulatedClient();
  expect(client.send({ thread: { type: "create" }, ...fields }).status).toBe(status);
  expect((await client.judged()).report.findings.map(({ cause }) => cause)).toEqual(status === 400 ? ["thread_misused"] : []);
});

test("a token count takes no thread", () => {
  const { api, body, betas } = new SimulatedClient();
  expect(api.countTokens({ body: { ...body, thread: { type: "create" } }, betas, at: 0 }).status).toBe(400);
});

test("the model that stands in for a thread's own stays for the whole thread", () => {
  const standIn = new StandIn(BUILT_IN_MODELS, null);
  const answering = (model: string, type?: string) => standIn.applyTo({ model, messages: [], thread: type && { type } }).model;
  const first = answering("claude-sonnet-4-5", "create");
  answering("claude-opus-5-5");
  expect([first, answering("claude-sonnet-4-5", "continue")]).toEqual(["claude-fable-5-1", "claude-fable-5-1"]);
});
