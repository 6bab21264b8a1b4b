import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { ADAPTIVE, DROP_BLOCK, image, tool } from "../../support/conversation";
import { SimulatedClient } from "../../support/simulated-client";

function count(more = {}, client = new SimulatedClient(), call = {}) {
  const { max_tokens, ...body } = client.body;
  return client.api.countTokens({ body: { ...body, ...more }, betas: client.betas, at: 0, ...call });
}

/** The fields of a request type in the SDK, without those that it sends as headers. */
function listSdkFields(type: string) {
  const source = readFileSync(resolvePackageFile("node_modules/@anthropic-ai/sdk/resources/beta/messages/messages.d.ts"), "utf8");
  const members = new RegExp(`^export interface ${type} \\{(.*?)^\\}`, "ms").exec(source)[1];
  const fields = [...members.matchAll(/^ {4}(\w+)\??:/gm)].map(([, field]) => field);
  return fields.filter((field) => !["betas", "user_profile_id", "workspace_id"].includes(field));
}

test("of a turn's fields, token counting refuses just those that the SDK's types leave out", () => {
  const counted = listSdkFields("MessageCountTokensParams");
  const all = [...listSdkFields("MessageCreateParamsBase"), "temperature", "top_p", "top_k"];
  const refused = all.filter(
    (field) => count({ [field]: null }).body.error?.message === `${field}: Extra inputs are not permitted`,
  );
  expect(refused).toEqual(all.filter((field) => !counted.includes(field)));
  expect(refused).toEqual(expect.arrayContaining(["max_tokens", "stream", "metadata", "fallbacks"]));
});

const ask = (...content) => ({ messages: [{ role: "user", content }] });
const BY_URL = { type: "image", source: { type: "url", url: "https://files.example/a.png" } };

test.each([
  [{ tools: [{ type: "web_search_20250305", name: "web_search" }] }, "Server tools are not supported"],
  [{ tools: [{ type: "tool_search_tool_regex_20251119", name: "tool_search_tool_regex" }] }, "Server tools are not supported"],
  [{ mcp_servers: [{ type: "url", name: "docs", url: "https://mcp.example" }] }, "MCP connector"],
  [ask(BY_URL), "URL sources"],
  [ask({ type: "document", source: { type: "file", file_id: "file_1" } }), "File sources"],
])("token counting refuses %j, which a turn may have", (more, message) => {
  expect(new SimulatedClient().send(more).status).toBe(200);
  expect(count(more).body.error.message).toContain(message);
});

test("it takes the advisor, the tools that a client runs, and an image's bytes", () => {
  const tools = [tool("search"), { type: "advisor_20260301", name: "advisor" }, { type: "bash_20250124", name: "bash" }];
  expect(count({ tools, ...ask(image("AAAA")) }).status).toBe(200);
});

test("Bedrock counts the whole body of a turn", () => {
  expect(count({ max_tokens: 10, stop_sequences: ["."] }, undefined, { platform: "bedrock" }).status).toBe(200);
});

test("a mismatch gets the same 400 as a turn does, unless the request drops the block", () => {
  const client = new SimulatedClient();
  client.turns(2);
  const edited = { system: "Changed.", thinking: { ...ADAPTIVE, block_binding: { prefix_mismatch_behavior: "error" } } };
  expect(count(edited, client)).toEqual({ status: 400, body: client.send(edited).body });
  expect(count({ ...edited, thinking: DROP_BLOCK }, client).status).toBe(200);
});
