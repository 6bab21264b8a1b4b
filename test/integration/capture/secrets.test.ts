import { readFileSync } from "node:fs";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import { expect, onTestFinished, test } from "vitest";
import { capture } from "@/lib/capture";
import { loopback } from "@/test/support/loopback-api";
import { read } from "@/test/support/read";
import { recordingOf } from "@/test/support/recording";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";
import { framesOf } from "@/test/support/wire";

/** The same calls through every writer. Each credential holds `c4nary`, and none has a shape that gives it away. */

const PREFIX = "/keys/c4nary-upstream/anthropic";
const QUERY = "?key=c4nary-query";
const HEADERS = {
  "x-api-key": "c4nary/header+key==",
  authorization: `Basic ${btoa("kim:c4nary-basic")}`,
  "x-tenant": "c4nary-tenant",
  "x-gateway-token": "c4nary",
  "x-mode": "thinking",
  cookie: "messages=c4nary-cookie",
};
const BODY = {
  model: "claude-fable-5-1",
  max_tokens: 100,
  messages: [{ role: "user", content: "My password is in-the-prompt-1." }],
  api_key: "c4nary-body",
  aws_secret_access_key: "c4nary-aws",
  azure_ad_token: "c4nary-azure",
  extra_headers: { "X-Own": "c4nary-extra" },
  extra_body: { api_key: "c4nary-nested" },
  mcp_servers: [{ type: "url", name: "docs", url: "https://mcp.example/s/c4nary-mcp/sse", authorization_token: "c4nary-token" }],
};
const WORDS = "messages.1: thinking is wrong";
const QUOTE = [WORDS, PREFIX, QUERY, "c4nary-basic", encodeURIComponent(HEADERS["x-api-key"]), "c4nary-upstream"]
  .concat(Object.values(HEADERS), JSON.stringify({ ...BODY, messages: [] }))
  .join(" ");
const ERROR = JSON.stringify({ type: "error", error: { type: "api_error", message: QUOTE } }).replaceAll("/", "\\/");
const MESSAGE = { id: "msg_1", type: "message", role: "assistant", content: [{ type: "text", text: "Hi." }] };

const REPLIES: [number, string, string | Buffer][] = [
  [401, "application/json", ERROR],
  [403, "text/html", `<p>${QUOTE.replaceAll("/", "&#x2F;")}</p>`],
  [200, "application/json", ERROR],
  [200, "text/event-stream", `event: error\ndata: ${ERROR}\n\n`],
  [200, "application/json", JSON.stringify({ ...MESSAGE, id: "msg_2", debug: QUOTE })],
  [200, "text/event-stream", `: ${QUOTE}\n\ndata: ${JSON.stringify({ type: "message_start", message: MESSAGE })}\n\n`],
];

async function serveReplies(replies = REPLIES) {
  const api = await loopback((_, response) => {
    const count = api.received.length;
    const [status, type, body] = replies[count - 1];
    response.writeHead(status, { "content-type": type, "x-request-id": `${count}-${HEADERS["x-api-key"]}` }).end(body);
  });
  onTestFinished(api.close);
  return api;
}

async function callAll(send: typeof fetch, base: string, replies = REPLIES) {
  for (const [, , body] of replies) {
    const response = await send(`${base}/v1/messages${QUERY}`, { method: "POST", headers: HEADERS, body: JSON.stringify(BODY) });
    expect(Buffer.from(await response.arrayBuffer())).toEqual(Buffer.from(body));
  }
}

const WRITERS = {
  async "the wrapper"() {
    const file = scratch()("log.jsonl");
    await callAll(capture({ file }).fetch, (await serveReplies()).url + PREFIX);
    return readFileSync(file, "utf8");
  },
  async record() {
    const { url, out, finish } = await recordingOf((await serveReplies()).url + PREFIX);
    await callAll(fetch, url);
    await finish();
    return readFileSync(out, "utf8");
  },
  async "an import"() {
    const request = { url: `https://gateway.example${PREFIX}/v1/messages${QUERY}`, headers: HEADERS, body: BODY };
    const lines = REPLIES.map(([status, , body], index) => {
      const headers = { "x-request-id": `${index}-${HEADERS["x-api-key"]}` };
      return JSON.stringify({ timestamp: 1_800_000_000 + index, request, response: { status, headers, body } });
    });
    return (await read(lines.join("\n"))).exported;
  },
};

test.each(Object.entries(WRITERS))("%s keeps no credential of a call, wherever its reply quotes one", async (_, write) => {
  const log = await write();
  const lines = log.trim().split("\n");
  expect(lines).toHaveLength(REPLIES.length);
  expect(log).not.toContain("c4nary");
  expect(log).not.toContain(btoa("kim:c4nary-basic"));
  for (const line of lines.slice(0, 5)) expect(line).toContain(WORDS);
  expect(JSON.parse(lines[0]).request).toMatchObject({
    url: expect.stringMatching(/\/keys\/masked-\w{8}\/anthropic\/v1\/messages$/),
    body: { messages: BODY.messages, mcp_servers: [{ url: "https://mcp.example/s/masked-1bcc00b3/sse" }] },
  });
});

test("test keeps no credential in its log", async () => {
  const out = scratch()("run.jsonl");
  const init = JSON.stringify({ method: "POST", headers: HEADERS, body: JSON.stringify(BODY) });
  await runCommand([
    "test",
    "--out",
    out,
    "--",
    process.execPath,
    "-e",
    `fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", ${init})`,
  ]);
  expect(readFileSync(out, "utf8")).toContain("in-the-prompt-1");
  expect(readFileSync(out, "utf8")).not.toContain("c4nary");
});

test("the wrapper logs a Bedrock stream up to an exception that quotes a credential", async () => {
  const start = framesOf([["chunk", { bytes: btoa(JSON.stringify({ type: "message_start", message: MESSAGE })) }]]);
  const exception = new EventStreamCodec(String, Buffer.from).encode({
    headers: {
      ":message-type": { type: "string", value: "exception" },
      ":exception-type": { type: "string", value: "validationException" },
    },
    body: Buffer.from(JSON.stringify({ message: QUOTE })),
  });
  const replies = [[200, "application/vnd.amazon.eventstream", Buffer.concat([start, exception])]];
  const file = scratch()("log.jsonl");
  await callAll(capture({ file }).fetch, (await serveReplies(replies)).url, replies);
  expect(JSON.parse(readFileSync(file, "utf8")).response.body_base64).toBe(Buffer.from(start).toString("base64"));
});

test("a warning does not repeat the token that a dashboard quotes", async () => {
  const dashboard = await loopback(({ headers }, response) =>
    response.writeHead(403).end(JSON.stringify({ error: { message: `Refused ${headers.authorization.slice(7)}.` } })),
  );
  onTestFinished(dashboard.close);
  const warnings = [];
  const options = { url: dashboard.url, token: "c4nary-team", onWarning: (message) => warnings.push(message) };
  const { fetch, flush } = capture({ ...options, fetch: async () => Response.json(MESSAGE) });
  await fetch("http://127.0.0.1/v1/messages", { method: "POST", body: JSON.stringify(BODY) });
  await flush();
  const log = scratch({ "log.jsonl": "{}" })("log.jsonl");
  const { stderr } = await runCommand(["upload", "--url", dashboard.url, log], { PREFIXSCOPE_TOKEN: options.token });
  expect([...warnings, stderr]).toEqual(Array(2).fill(expect.stringContaining("Refused (masked).")));
});
