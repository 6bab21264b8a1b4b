import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { earlyServer, rawServer } from "@/test/support/early-server";
import { CALLS } from "@/test/support/formats";
import { loopback } from "@/test/support/loopback-api";
import { recordingOf } from "@/test/support/recording";

const [{ body: BODY, reply: REPLY }] = CALLS;
const BETA = BETAS.bindingControls;
const TOO_LARGE = '{"type":"error","error":{"type":"request_too_large","message":"Too large."}}';
const LARGE = JSON.stringify({ ...BODY, system: "x".repeat(12e6) });

async function post(url: string, body: string | Buffer = JSON.stringify(BODY), headers = {}) {
  const sent = request(url, { method: "POST", agent: false, headers: { connection: "keep-alive", ...headers } });
  const [[response]] = await Promise.all([once(sent, "response"), new Promise((resolve) => sent.end(body, resolve))]);
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

async function before(handler, args = [], env = {}) {
  const api = await loopback(handler);
  onTestFinished(api.close);
  return { api, ...(await recordingOf(api.url, args, env)) };
}

/** Writes all of a request before it reads, as Python's clients do. */
async function exchange(url: string, message: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").pause();
  await new Promise((resolve, reject) => socket.on("error", reject).write(message, (error) => error || resolve(null)));
  return text(socket);
}

test.each([
  ["hangs up", (socket) => socket.destroy()],
  ["stops reading", (socket) => socket.pause()],
  ["reads on", () => {}],
])("an early 413 is passed on and logged, from an upstream that %s", async (_, then) => {
  const api = await earlyServer(({ socket }, response) => response.writeHead(413).end(TOO_LARGE, () => then(socket)));
  const { url, finish } = await recordingOf(api);
  for (let call = 0; call < 5; call++) {
    const { status, body } = await post(`${url}/v1/messages`, LARGE);
    expect([status, String(body)]).toEqual([413, TOO_LARGE]);
  }
  const head = `POST /v1/messages HTTP/1.1\r\nhost: 127.0.0.1\r\nconnection: close\r\ncontent-length: ${LARGE.length}\r\n\r\n`;
  expect(await exchange(url, head + LARGE)).toMatch(/^HTTP\/1.1 413 .*Too large/s);
  expect((await finish()).requests.map(({ response }) => response.status)).toEqual(Array(6).fill(413));
});

test("a call whose client stops sending at an early refusal is reported as missing from the log", async () => {
  const { url, printed } = await recordingOf(await earlyServer((_, response) => response.writeHead(413).end(TOO_LARGE)));
  const sent = request(`${url}/v1/messages`, { method: "POST" });
  sent.write("{");
  expect(await text((await once(sent, "response"))[0])).toBe(TOO_LARGE);
  sent.destroy();
  await expect.poll(() => printed.stderr, { timeout: 20_000 }).toContain("not logged: it was answered with 413 before");
});

test.each([
  "099 Odd\r\ncontent-length: 0",
  "000 Odd\r\ncontent-length: 0",
  "101 Switching\r\nconnection: upgrade\r\nupgrade: other",
  "2x0 Odd",
])("a reply that cannot be passed on gives a 502, call after call: %j", async (head) => {
  const { url, finish } = await recordingOf(await rawServer(`HTTP/1.1 ${head}\r\n\r\n`));
  for (const _ of [1, 2]) expect((await post(`${url}/v1/messages`)).status).toBe(502);
  expect((await finish()).requests).toHaveLength(2);
});

test("a header's bytes beyond ASCII pass unchanged", async () => {
  const { url } = await recordingOf(await rawServer("HTTP/1.1 200 OK\r\nx-name: caf\xe9\r\ncontent-length: 0\r\n\r\n"));
  expect((await post(`${url}/v1/messages`)).headers["x-name"]).toBe("caf\xe9");
});

test("a reply is framed for the client's own connection", async () => {
  const { url } = await recordingOf(
    await rawServer("HTTP/1.1 799 Odd\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"),
  );
  expect(await exchange(url, "GET /v1/models HTTP/1.0\r\nhost: 127.0.0.1\r\n\r\n")).toMatch(/^HTTP\/1.1 799 Odd.*\r\n\r\nok$/s);
});

test.each([
  ["deflate", deflateSync],
  ["Deflate", deflateRawSync],
  ["deflate, br", (plain) => brotliCompressSync(deflateSync(plain))],
  ["gzip, gzip", (plain) => gzipSync(gzipSync(plain))],
])("bodies in %s pass as they are, and are logged", async (coding, encode) => {
  const headers = { "content-encoding": coding };
  const [sent, answer] = [BODY, REPLY].map((value) => encode(JSON.stringify(value)));
  const { api, url, finish } = await before((_, response) => response.writeHead(200, headers).end(answer));
  expect((await post(`${url}/v1/messages`, sent, headers)).body).toEqual(answer);
  expect(api.received[0].body).toEqual(sent);
  const { requests, content } = await finish();
  expect(requests.map(({ response }) => JSON.parse(content.text(response.body)))).toEqual([REPLY]);
});

test("a reply in an encoding that cannot be read gives a warning", async () => {
  const { url, printed, finish } = await before((_, response) =>
    response.writeHead(200, { "content-encoding": "zstd" }).end("?"),
  );
  await post(`${url}/v1/messages`);
  await finish();
  expect(printed.stderr).toContain("A body with Content-Encoding zstd could not be decompressed");
});

test("headers that Connection names stay on their connection, but a body keeps its length", async () => {
  const { api, url } = await before((_, response) =>
    response.writeHead(200, { connection: "keep-alive, X-Back", "x-back": "1", "x-kept": "1" }).end("{}"),
  );
  const { headers } = await post(`${url}/v1/messages`, "{}", {
    connection: "X-There , content-length",
    "x-there": 1,
    "x-kept": 1,
  });
  expect(Object.keys(headers).filter((name) => name.startsWith("x-"))).toEqual(["x-kept"]);
  expect(Object.keys(api.received[0].headers).sort()).toEqual(["connection", "content-length", "host", "x-kept"]);
});

const MODEL = "/model/us.anthropic.claude-fable-5-1";
const REST = '"anthropic_version":"bedrock-2023-05-31","messages":[{"role":"user","content":"é"}],"n":12345678901234567890';
const CONVERSE = '"messages":[{"role":"user","content":[{"text":"Hi."}]}]';
const FIELDS = '"additionalModelRequestFields"';
const answers = (_, response) => response.end(JSON.stringify(REPLY));

test("--report-mismatches puts the beta where Bedrock reads it, and changes no other value", async () => {
  const cases = [
    ["invoke", `{${REST}}`, `{${REST},"anthropic_beta":["${BETA}"]}`],
    ["invoke-with-response-stream", `{"anthropic_beta":["own"],${REST}}`, `{"anthropic_beta":["own","${BETA}"],${REST}}`],
    ["invoke", `{ "anthropic_beta": ["${BETA}"], ${REST}}`, `{ "anthropic_beta": ["${BETA}"], ${REST}}`],
    ["converse", `{${CONVERSE}}`, `{${CONVERSE},${FIELDS}:{"anthropic_beta":["${BETA}"]}}`],
    ["converse-stream", `{${FIELDS}:{"a":1},${CONVERSE}}`, `{${FIELDS}:{"a":1,"anthropic_beta":["${BETA}"]},${CONVERSE}}`],
  ];
  const { api, url, printed, finish } = await before(answers, ["--report-mismatches"]);
  for (const [n, [action, sent]] of cases.entries())
    await post(`${url}${MODEL}/${action}`, sent, {
      authorization: "Bearer dummy",
      ...(n === 1 && { "transfer-encoding": "chunked" }),
    });
  expect(api.received.map(({ body, headers }) => [String(body), headers["anthropic-beta"]])).toEqual(
    cases.map(([, , arrives]) => [arrives, undefined]),
  );
  expect((await finish()).requests.map(({ betas }) => betas.at(-1))).toEqual(cases.map(() => BETA));
  expect(printed.stderr).toBe("");
});

const SIGNED = { authorization: "AWS4-HMAC-SHA256 Credential=dummy, SignedHeaders=host, Signature=0", "accept-encoding": "zstd" };

test.each([
  ["a signed call", `${MODEL}/invoke`, `{${REST}}`, SIGNED, "is signed"],
  ["a signed call to Messages", "/anthropic/v1/messages", `{${REST}}`, SIGNED, "is signed"],
  ["a presigned call", `${MODEL}/invoke?X-Amz-Signature=0`, `{${REST}}`, {}, "is signed"],
  ["a body with a checksum", `${MODEL}/invoke`, `{${REST}}`, { "content-md5": "0" }, "checksum"],
  ["a body that is no JSON", `${MODEL}/invoke`, "{", {}, "not a request in a known JSON shape"],
  ["a body past the limit", `${MODEL}/invoke`, `{${REST},"system":"${"x".repeat(3e6)}"}`, {}, "its body is larger than"],
  [
    "a profile that hides its model",
    "/model/arn%3Aaws%3Abedrock%3Aprofile%2Fa/converse",
    `{${CONVERSE}}`,
    {},
    "may not be Claude",
  ],
  ["another vendor's model", "/model/amazon.nova-pro/converse", `{${CONVERSE}}`, {}, /^$/],
])("--report-mismatches leaves %s as it is", async (_, path, sent, headers, words) => {
  const { api, url, printed, finish } = await before(answers, ["--report-mismatches"], { PREFIXSCOPE_MAX_RECORD_MB: "1" });
  expect((await post(url + path, sent, headers)).status).toBe(200);
  await finish();
  expect(api.received.map(({ body }) => String(body) === sent)).toEqual([true]);
  expect(api.received[0].headers).toMatchObject(headers);
  expect(api.received[0].headers["anthropic-beta"]).toBeUndefined();
  expect(printed.stderr).toMatch(words);
});

test.each([`${MODEL}/invoke`, "/v1/messages"])("where %s refuses the beta, the call goes as its client sent it", async (path) => {
  const hasBeta = ({ headers, body }) => `${headers["anthropic-beta"]}${body}`.includes(BETA);
  const { api, url, printed, finish } = await before(
    (request, response, body) =>
      hasBeta({ headers: request.headers, body })
        ? response.writeHead(400, { "content-encoding": "gzip" }).end(gzipSync('{"message":"invalid beta flag"}'))
        : answers(request, response),
    ["--report-mismatches"],
  );
  for (const _ of [1, 2]) expect((await post(url + path, `{${REST}}`)).status).toBe(200);
  expect(api.received.map(hasBeta)).toEqual([true, false, false]);
  expect((await finish()).exported).not.toContain(BETA);
  expect(printed.stderr).toContain("the upstream refuses the beta");
});

test("any other 400 is passed on, and the call is sent once", async () => {
  const refusal = '{"message":"The block is bound to a different conversation."}';
  const { api, url, finish } = await before((_, response) => response.writeHead(400).end(refusal), ["--report-mismatches"]);
  expect(await post(`${url}${MODEL}/invoke`, `{${REST}}`)).toMatchObject({ status: 400, body: Buffer.from(refusal) });
  expect(api.received).toHaveLength(1);
  expect((await finish()).exported).toContain("bound to a different");
});
