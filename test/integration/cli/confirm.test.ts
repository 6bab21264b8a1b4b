import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import Anthropic from "@anthropic-ai/sdk";
import { expect, onTestFinished, test } from "vitest";
import { makeCertificate } from "../../support/certificate";
import { Agent, bound, changeDate, text, tool } from "../../support/conversation";
import { loopback } from "../../support/loopback-api";
import { jsonLines } from "../../support/read";
import { serveSimulator } from "../../support/served-simulator";
import { runCommand, spawnCommand } from "../../support/server";

const KEY = "c4nary-gateway-key-0123456789";
const NO_PROXIES = Object.fromEntries(
  ["http_proxy", "https_proxy", "all_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]).map((name) => [name, ""]),
);
const ENV = { ...NO_PROXIES, ANTHROPIC_API_KEY: KEY };

const redate = (agent = new Agent()) => agent.turns(2).edit(changeDate).turn();
/** Two conversations with one edit each, which need two requests. */
const TWO_EDITS = String(
  new Agent({}, redate().log)
    .turns(2)
    .edit((body) => body.tools.push(tool("deploy")))
    .turn().log,
);
const REFUSAL = JSON.stringify({ type: "error", error: { message: bound("messages.1.content.0") } });

const confirm = (upstream: string, log: string, options: string[] = [], env = {}) =>
  runCommand(["confirm", "--upstream", upstream, ...options, "-"], { ...ENV, ...env }, log);

async function standIn(status: number | null, body = "", headers = {}) {
  const server = await loopback((_request, response) => status && response.writeHead(status, headers).end(body));
  onTestFinished(server.close);
  return server;
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

test("the simulator that signed a run confirms its break, and another one cannot", async () => {
  // An old account lets the edit through in silence, so only error mode gets a refusal.
  const served = await serveSimulator({ account: "old" });
  const client = new Anthropic({ apiKey: "dummy", baseURL: served.origin });
  const messages = [];
  for (const day of ["Monday", "Monday", "Tuesday"]) {
    messages.push({ role: "user", content: "Go on." });
    const stream = client.messages.stream({ model: "claude-fable-5-1", max_tokens: 900, system: `It is ${day}.`, messages });
    messages.push({ role: "assistant", content: (await stream.finalMessage()).content });
  }
  const log = jsonLines(served.listLogged());

  const { code, stdout, stderr } = await confirm(served.origin, log);
  expect(stderr).toContain(`Sending 1 request (the limit is 20) to ${served.origin}/v1/messages/count_tokens:`);
  expect(stdout).toMatch(
    /^AGREES system_changed.*block +messages\.1\.content\.0.*The simulator gave this answer.*The API agrees/s,
  );
  expect([code, served.calls.length]).toEqual([0, 4]);

  const stranger = await confirm((await serveSimulator()).origin, log, ["--json"]);
  expect([stranger.code, JSON.parse(stranger.stdout)]).toMatchObject([2, { outcome: "unsettled", sent: 1 }]);
});

test("it says what it sends before the answer, and sends only to --upstream's token counting", async () => {
  const elsewhere = await standIn(200);
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const api = await loopback((_request, response) => released.then(() => response.writeHead(400).end(REFUSAL)));
  onTestFinished(api.close);
  const agent = Object.assign(new Agent(), { request: { url: `${elsewhere.url}/v1/messages` } });
  const env = { ...ENV, ANTHROPIC_BASE_URL: elsewhere.url, http_proxy: elsewhere.url };

  const { child, ended } = spawnCommand(["confirm", "--upstream", `${api.url}/claude/`, "--json", "-"], env);
  child.stdin.end(String(redate(agent).log));
  expect(String((await once(child.stderr, "data"))[0])).toContain("Sending 1 request");
  release();
  const { code, stdout } = await ended;
  expect(api.received).toMatchObject([{ url: "/claude/v1/messages/count_tokens", headers: { "x-api-key": KEY } }]);
  expect([code, elsewhere.received]).toEqual([0, []]);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "agrees",
    plan: { requests: [{ index: 2, bytes: api.received[0].body.length }] },
    breaks: [{ answer: { status: 400 }, notes: [expect.stringContaining("another host")] }],
  });
});

test("a dry run, a log without a break and a wrong call send nothing", async () => {
  const api = await standIn(400, REFUSAL);
  const dry = await confirm(api.url, TWO_EDITS, ["--dry-run"], { ANTHROPIC_API_KEY: "" });
  expect(dry).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Would send 2 requests.*Nothing was sent/s) });
  expect(await confirm(api.url, String(new Agent().turns(3).log))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("has confirmed nothing"),
  });
  const withCutLine = `${new Agent().turns(3).log}`.slice(0, -200);
  expect(await confirm(api.url, withCutLine)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("has confirmed nothing"),
  });

  const failures = [
    [await runCommand(["confirm", "-"], { ...ENV, ANTHROPIC_BASE_URL: api.url }, TWO_EDITS), "--upstream"],
    [await confirm(api.url, TWO_EDITS, [], { ANTHROPIC_API_KEY: "" }), "set ANTHROPIC_API_KEY"],
    [await confirm(api.url, TWO_EDITS, [], { ANTHROPIC_API_KEY: `${KEY}\nmore` }), "a line break"],
    [await confirm(api.url.replace("//", `//me:${KEY}@`), TWO_EDITS), "no user name"],
    // If the guard failed, the call would reach the stand-in as its proxy.
    [await confirm("http://gateway.invalid", TWO_EDITS, [], { http_proxy: api.url }), "must start with https://"],
    [await confirm(api.url, TWO_EDITS, ["--conversation", "none"]), "no conversation none"],
    [await confirm(api.url, "Not a log."), "no request could be read"],
  ];
  for (const [result, message] of failures) {
    expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toContain(KEY);
  }
  expect(api.received).toEqual([]);
});

test("--conversation asks about that conversation alone", async () => {
  const api = await standIn(400, REFUSAL);
  const [, { conversation }] = JSON.parse((await runCommand(["check", "--json", "-"], {}, TWO_EDITS)).stdout).findings;
  const { stdout } = await confirm(api.url, TWO_EDITS, ["--json", "--conversation", conversation]);
  expect(JSON.parse(stdout)).toMatchObject({ sent: 1, breaks: [{ cause: "tools_changed", conversation }] });
});

test("an upstream that accepts the request does not agree", async () => {
  const { code, stdout } = await confirm((await standIn(200, '{"input_tokens":9}')).url, TWO_EDITS);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^DISAGREES.*does not check thinking.*contradicts 2 of 2/s)]);
});

test.each([
  [307, "never followed"],
  [401, "Check ANTHROPIC_API_KEY"],
  [404, "without /v1"],
  [429, "Try again later"],
  [503, "Try again later"],
  [null, "within --timeout 1"],
])("after the answer %s it stops, and exits with 2", async (status, advice) => {
  const elsewhere = await standIn(400, REFUSAL);
  const api = await standIn(status, "", { location: elsewhere.url });
  const { code, stdout } = await confirm(api.url, TWO_EDITS, status ? [] : ["--timeout", "1"]);
  expect([code, api.received.length, elsewhere.received.length]).toEqual([2, 1, 0]);
  expect(stdout).toContain(advice);
  expect(stdout).not.toMatch(/agree/i);
});

test("an answer that is cut off is no answer", async () => {
  const api = await loopback((_request, response) => response.writeHead(400).write(REFUSAL, () => response.destroy()));
  onTestFinished(api.close);
  expect(await confirm(api.url, TWO_EDITS)).toMatchObject({ code: 2, stdout: expect.stringContaining("gave no answer") });
});

test("no key, secret or control code is printed, and the API gets the prompt unmasked", async () => {
  const agent = new Agent({ messages: [{ role: "user", content: [text("Log in with password=hunter2-c4nary")] }] });
  const api = await standIn(400, JSON.stringify({ error: { message: `\u001b[2J ${KEY} sent password=hunter2-c4nary` } }));
  const log = String(redate(agent).log);
  for (const options of [[], ["--json"]]) {
    const { stdout, stderr } = await confirm(`${api.url}/c4nary-path-key-1`, log, options);
    expect(stdout).toContain("sent password=[secret ");
    expect(stdout + stderr).not.toContain("c4nary");
    expect(stdout).not.toContain("\u001b");
  }
  expect(String(api.received[0].body)).toContain("hunter2-c4nary");
});

test("it leaves through the company's proxy, and trusts the company's certificate", async () => {
  const { identity, file } = makeCertificate("DNS:gateway.invalid");
  const gatewayPort = await listen(createTlsServer(identity, (_request, response) => response.writeHead(400).end(REFUSAL)));
  // Only this proxy knows where gateway.invalid is.
  const seen = [];
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    seen.push([url, headers["proxy-authorization"], headers["x-api-key"]]);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(gatewayPort, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const address = `127.0.0.1:${await listen(proxy)}`;
  const env = { HTTPS_PROXY: `http://me:pw@${address}` };
  const log = String(redate().log);

  expect(await confirm("https://gateway.invalid", log, [], { ...env, SSL_CERT_FILE: file })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(`through the proxy http://${address}:`),
  });
  expect(seen).toEqual([["gateway.invalid:443", `Basic ${btoa("me:pw")}`, undefined]]);
  expect(await confirm("https://gateway.invalid", log, [], env)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("SELF_SIGNED_CERT"),
  });
});
