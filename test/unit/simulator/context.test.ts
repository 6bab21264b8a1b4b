import { expect, test } from "vitest";
import { text, tool } from "@/test/support/conversation";
import { SimulatedClient } from "@/test/support/simulated-client";

const SUMMARISE = { compaction: { type: "summarize" } };
const BOUND = expect.stringContaining("bound to a different conversation");

/** Two turns are summarised while two more are taken. */
function compacted() {
  const client = new SimulatedClient({ calls: [] });
  client.turns(2);
  const { body: reply } = client.send(SUMMARISE);
  const covered = client.body.messages.length;
  client.turns(2);
  client.body.messages.splice(0, covered, { role: "assistant", content: reply.content });
  return { client, reply };
}

test("a signed summary keeps the thinking of the turns that follow what it stands for", async () => {
  const { client, reply } = compacted();
  expect(reply).toMatchObject({
    stop_reason: "compaction",
    content: [{ type: "compaction", signature: expect.any(String) }],
    usage: { input_tokens: 0, output_tokens: 0, iterations: [{ type: "compaction" }] },
  });
  expect(client.turns(2).map((turn) => turn.input_transformations)).toEqual([[], []]);
  expect((await client.judged()).report.status).toBe("healthy");
});

test.each([
  ["a gap after it", (messages) => messages.splice(1, 2), { message: BOUND }],
  [
    "other words in it",
    ([{ content }]) => (content[0].content += "!"),
    { details: { error_code: "compaction_content_mismatch" } },
  ],
  [
    "another signature",
    ([{ content }]) => (content[0].signature += "x"),
    { details: { error_code: "compaction_signature_invalid" } },
  ],
  [
    "a message before it",
    (messages) => messages.unshift({ role: "user", content: "Hi." }),
    { details: { error_code: "compaction_block_misplaced" } },
  ],
])("a summary with %s is refused", (_, change, error) => {
  const { client } = compacted();
  change(client.body.messages);
  expect(client.send().body.error).toMatchObject(error);
});

test("compaction at a threshold shrinks the prompt, and what came before it may then go", async () => {
  const client = new SimulatedClient({ fill: 20_000 });
  client.body.context_management = { edits: [{ type: "compact_20260112", trigger: { type: "input_tokens", value: 50_000 } }] };
  const replies = client.turns(4);
  expect(replies.map(({ content }) => content[0].type === "compaction")).toEqual([false, false, false, true]);
  expect(replies[3].usage.iterations[0].input_tokens).toBeGreaterThan(60_000);
  expect(replies[3].usage.input_tokens).toBeLessThan(1000);
  client.body.messages.splice(0, 7);
  client.turns();
  expect((await client.judged()).report.status).toBe("healthy");
});

test("context editing clears old results from the count, and breaks no block", async () => {
  const client = new SimulatedClient({ steps: 9 });
  client.turns(5);
  const edit = {
    type: "clear_tool_uses_20250919",
    trigger: { type: "tool_uses", value: 2 },
    keep: { type: "tool_uses", value: 1 },
  };
  const [plain, edited] = [client.send().body, client.send({ context_management: { edits: [edit] } }).body];
  const [{ cleared_input_tokens, cleared_tool_uses }] = edited.context_management.applied_edits;
  expect(cleared_tool_uses).toBe(JSON.stringify(client.body).match(/"tool_result"/g).length - 1);
  expect(cleared_input_tokens).toBeGreaterThan(200 * cleared_tool_uses);
  expect(plain.usage.input_tokens - edited.usage.input_tokens).toBe(cleared_input_tokens);
  expect((await client.judged()).report.status).toBe("healthy");
});

test("a thread is continued from its reply, and one that is not there is a 404 that the SDK knows", async () => {
  const client = new SimulatedClient({ calls: [] });
  const first = client.send({ thread: { type: "create" } }).body;
  const next = (id) =>
    client.send({ thread: { type: "continue", previous_message_id: id }, system: undefined, tools: undefined });
  expect(next(first.id).body.usage.input_tokens).toBeGreaterThan(first.usage.input_tokens);
  expect((await client.judged()).report.status).toBe("healthy");
  expect(next("msg_other")).toMatchObject({ status: 404, body: { error: { details: { error_code: "thread_not_found" } } } });
});

test("a deferred tool is signed from where it is named", async () => {
  const client = new SimulatedClient();
  const reworded = () => ({
    tools: [...client.body.tools.slice(0, 2), tool("plot", { defer_loading: true, description: "Other." })],
  });
  client.body.tools.push(tool("plot", { defer_loading: true }));
  client.turns();
  expect(client.send(reworded()).status).toBe(200);
  client.body.messages[2].content[0].content = [{ type: "tool_reference", tool_name: "plot" }];
  client.turns();
  expect(client.send(reworded()).body.error.message).toMatch(/^messages\.3\.content\.0: /);
  expect((await client.judged()).causes).toEqual(["tools_changed"]);
});

test("the attribution block that Claude Code puts first is not signed", () => {
  const client = new SimulatedClient();
  const system = (mark) => [text(`x-anthropic-billing-header: cch=${mark};`), text("Be brief.")];
  client.body.system = system(1);
  client.turns();
  expect(client.send({ system: system(2) }).status).toBe(200);
});
