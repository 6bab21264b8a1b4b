import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { EventStreamCodec } from "@smithy/eventstream-codec";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { interceptRequest } from "@/lib/capture/intercept";
import { formatLogLine } from "@/lib/capture/log-line";
import { toGapLines } from "@/lib/capture/lost-calls";
import { findPython } from "@/test/support/python";
import { framesOf } from "@/test/support/wire";

/** The wrapper and the Python package must log the same calls in the same way, and above all mask the same credentials. */

const MESSAGE = { id: "msg_1", type: "message", role: "assistant", content: [{ type: "text", text: "Hé." }] };
const API = "https://api.example/v1/messages";
const SECRETS = [
  "c4nary/header+key==",
  "c4nary",
  "ab1",
  "12345678901",
  "thinking",
  "claude-fable-5-1",
  "camelCaseWord",
  "sk-ant-api03-c4nary_0123456789-abcdefghijklmnopqrstuvwxyz",
  "Bearer c4nary.jwt.0123456789",
  `Basic ${btoa("kim:c4nary-basic")}`,
  "Basic not*base64",
  "messages=c4nary-cookie; theme=dark",
  "clé-c4nary-ü",
  "https://kim:c4nary%2Fpass@gw.example/keys/c4nary-path/v1?key=c4nary+query&mode=fast#top",
];

/** Every word of the TypeScript rules, so that a name that is added there alone fails this test. */
const RULE_FILES = [
  "credentials/call-credentials",
  "credentials/request-body",
  "credentials/request-head",
  "model/api-route",
  "model/other-vendors",
];
const RULE_WORDS = [...RULE_FILES, "model/blocks"].flatMap(
  (name) => readFileSync(resolvePackageFile(`lib/${name}.ts`), "utf8").match(/[a-z][\w-]*/gi) ?? [],
);
const SPELLINGS = ["api_key", "X-Api-Key", "apiBase", "base_url", "extra_headers", "default_query", "auth_token", "aws_region"];
const NAMES = [...SPELLINGS, "azure_ad_token", "private-key", "credentials", "Extra_Body", "idempotency-key", "x-tenant"];

function toExceptionFrame(message: string) {
  const headers = { ":exception-type": { type: "string", value: "validationException" } } as const;
  return new EventStreamCodec(String, Buffer.from).encode({ headers, body: Buffer.from(JSON.stringify({ message })) });
}

const toError = (message: string) => JSON.stringify({ type: "error", error: { message } });
const toEvent = (event: object) => `data: ${JSON.stringify(event)}\n\n`;
const toEscapes = (text: string) => text.replace(/[/+=-]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16).toUpperCase()}`);

/** The status, type and body of each kind of reply that can quote something. */
const REPLIES: ((quote: string) => [number, string, string | Buffer])[] = [
  (quote) => [401, "application/json", toError(quote).replaceAll("/", "\\/")],
  (quote) => [400, "application/json", `{"message":${toEscapes(JSON.stringify(quote))},\n "code": 12345678901}`],
  (quote) => [403, "text/html", `<p>${quote.replaceAll("/", "&#x2F;")} ${encodeURIComponent(quote)} api key: g4teway-own</p>`],
  (quote) => [200, "application/json", toError(quote)],
  (quote) => [200, "application/json", `\uFEFF${JSON.stringify({ ...MESSAGE, content: [quote], debug: quote }, null, 1)}`],
  (quote) => [200, "application/json", JSON.stringify({ content: [], output: {}, model: quote, usage: { n: 12345678901 } })],
  (quote) => [200, "text/event-stream", `: ${quote}\r\n\r\n${toEvent({ type: "content_block_delta", text: quote })}`],
  (quote) => [200, "text/event-stream", `${toEvent({ type: "message_start", quote })}event: error\ndata: ${toError(quote)}\n\n`],
  (quote) => [200, "application/json", JSON.stringify({ choices: [{ message: { content: quote } }], debug: quote })],
  (quote) => [200, "application/json", JSON.stringify({ choices: [{ error: { message: quote } }] })],
  (quote) => [
    200,
    "text/event-stream",
    `${toEvent({ choices: [quote] })}: ${quote}\n\n${toEvent({ id: 1, error: { quote }, choices: [] })}`,
  ],
  (quote) => [200, "application/vnd.amazon.eventstream", Buffer.concat([framesOf([["chunk", {}]]), toExceptionFrame(quote)])],
];

function toCall(url: string, sentHeaders: object, body: string, quote: string, toReply = REPLIES[0]) {
  const [status, type, reply] = toReply(quote);
  const headers = Object.fromEntries(new Headers(Object.entries(sentHeaders)));
  const replyHeaders = { "content-type": type, "x-request-id": `1-${quote.slice(0, 60).trim()}`.trim(), "set-cookie": "a=1" };
  return { url, headers, body, status, replyHeaders, reply: Buffer.from(reply).toString("base64") };
}

function logAsWrapper({ url, headers, body, status, replyHeaders, reply }: ReturnType<typeof toCall>) {
  const request = interceptRequest(url, { method: "POST", headers, body });
  if (request?.route !== "messages" && request?.route !== "chat") return null;
  const response = { status, headers: new Headers(replyHeaders), chunks: [Buffer.from(reply, "base64")] };
  const line = formatLogLine({ ...request, startedAt: 1_800_000_000_250 }, body, response, "chat-7", ["ci"]).join("");
  return [line, ...toGapLines([line])].map((text) => JSON.parse(text));
}

/** Returns all that was logged. */
function expectSameLines(calls: ReturnType<typeof toCall>[], environment: "current" | "older") {
  const printed = execFileSync(findPython(environment), [resolvePackageFile("test/python/capture/format_calls.py")], {
    input: JSON.stringify(calls),
    env: { PYTHONPATH: resolvePackageFile("lib/python") },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  const lines = printed.trimEnd().split("\n");
  expect(lines).toHaveLength(calls.length);
  for (const [index, call] of calls.entries()) expect(JSON.parse(lines[index]), JSON.stringify(call)).toEqual(logAsWrapper(call));
  return printed;
}

test("each word of the rules, in each place that a rule looks at", () => {
  const calls = [...new Set([...RULE_WORDS, ...NAMES])].flatMap((word) => {
    const members = { [word]: "c4nary-1", nested: { [word]: { authorization_token: "c4nary-2", api_key: "c4nary-3" } } };
    const body = { [word]: "plainword", metadata: members, mcp_servers: [members], messages: [members] };
    return [
      toCall(API, { [word]: "plainword c4nary-4" }, '{"messages":[]}', "plainword c4nary-4"),
      toCall(API, {}, JSON.stringify(body), "plainword c4nary-1 c4nary-2 c4nary-3"),
      toCall(API, {}, JSON.stringify({ messages: [], [word]: { api_key: "c4nary-5" } }), "c4nary-5"),
      toCall(`https://gw.example/${word}/v1/messages?${word}=plainword`, {}, '{"messages":[]}', `plainword ${word}`),
      toCall(`https://api.${word}.ai/v1/chat/completions`, {}, '{"messages":[]}', ""),
      toCall(`https://api.${word}.com/v1/chat/completions`, {}, '{"messages":[]}', ""),
      toCall(`https://gw.example/model/${word}/converse`, {}, '{"messages":[]}', ""),
      toCall(`https://gw.example/model/claude/${word}`, {}, '{"messages":[]}', ""),
    ];
  });
  expectSameLines(calls, "current");
});

const secret = fc.constantFrom(...SECRETS);
const STRUCTURE = ["metadata", "extra_body", "additionalModelRequestFields", "mcp_servers", "user_id", "authorization_token"];
const CHAT_STRUCTURE = ["image_url", "fallbacks", "user_config", "headers", "user"];
const key = fc.constantFrom(
  ...NAMES,
  ...CHAT_STRUCTURE,
  ...STRUCTURE,
  ...STRUCTURE,
  "input",
  "content",
  "signature",
  "session_id",
  "token",
);
const mediaUrl = fc.oneof(
  secret,
  fc.constantFrom("https://f.example/😀.png?s=1", "data:,a?b", "https://kim@f.example/a", "https://f.example/a#query-0123abcd"),
);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(secret, fc.constantFrom(null, 7, true, '],"api_key":"世"}')),
    fc.record({ type: fc.constant("url"), url: mediaUrl, authorization_token: secret }, { requiredKeys: ["url"] }),
    fc.record({ type: fc.constant("mcp"), server_url: mediaUrl, headers: secret }, { requiredKeys: [] }),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { maxKeys: 3 }),
  ),
}));
const settings = fc.dictionary(key, value, { maxKeys: 3 });
const randomCall = fc
  .record({
    origin: fc.constantFrom("https://api.example", "http://kim:c4nary%2Fpass@gw.example:8080/keys/c4nary-path/anthropic"),
    route: fc.constantFrom(
      "/v1/messages",
      "/v1/messages/?beta=true&key=c4nary+query",
      "/v1/messages/count_tokens",
      "/v1/messages/batches",
      "/llm/messages",
      "/api/v1/chat/completions",
      "/chat/completions/",
      "/model/us.anthropic.claude-fable-5-1%3A0/converse-stream",
      "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aapplication-inference-profile%2Fabc/invoke",
      "/model/amazon.nova-pro/converse",
      "/v1/projects/my-project-1/locations/us-east5/publishers/anthropic/models/claude-fable-5-1%401:streamRawPredict",
      "/v1/projects/p/locations/global/publishers/anthropic/models/count-tokens:rawPredict",
    ),
    headers: fc.dictionary(fc.constantFrom(...NAMES, "cookie", "authorization", "anthropic-version", "user-agent"), secret),
    body: fc.tuple(settings, fc.array(value, { maxLength: 3 }), settings),
    indent: fc.constantFrom(0, 2),
    quoted: fc.shuffledSubarray([
      ...SECRETS,
      "c4nary-basic",
      "c4nary/pass",
      "c4nary-cookie",
      "sk-ant-api03-c4nary_0…",
      "ac4nary",
    ]),
    toReply: fc.nat(REPLIES.length - 1).map((index) => REPLIES[index]),
  })
  .map(({ origin, route, headers, body: [before, messages, after], indent, quoted, toReply }) => {
    const body = JSON.stringify({ ...before, messages, ...after }, null, indent);
    return toCall(origin + route, headers, body, quoted.join(" ").replace("…", "..."), toReply);
  });

test.each(["current", "older"] as const)("random calls whose replies quote credentials, on the %s Python", (environment) => {
  const printed = expectSameLines(
    fc.sample(randomCall, { numRuns: 2000, seed: Number(process.env.FUZZ_SEED ?? 1) }),
    environment,
  );
  for (const sign of ["(masked)", "#query-", "/masked-", "1-masked-", "body_base64", "\nnull\n"]) expect(printed).toContain(sign);
});
