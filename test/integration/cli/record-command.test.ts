import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { CallLogger } from "@/lib/cli/record/call-logger";
import { RouteServers } from "@/lib/cli/record/route-servers";
import { makeCertificate } from "@/test/support/certificate";
import { messagesApi } from "@/test/support/loopback-api";
import { runRecord, spawnRecord, startUpstream } from "@/test/support/recorded-command";
import { scratch } from "@/test/support/scratch";
import { runCommand, startServer } from "@/test/support/server";

// Every command that makes a call has a loopback address named for it. The assumed addresses are tested as pure functions.

const LOG = "prefixscope-log.jsonl";
const AGENT = [process.execPath, resolvePackageFile("test/support/sdk-agent.js")];
const BODY = JSON.stringify({ model: "claude-fable-5-1", max_tokens: 1000, messages: [{ role: "user", content: "Hi." }] });
const curl = (url: string, options = "") => `curl -sS -o /dev/null ${options} -d '${BODY}' "${url}"`;
const CALL = curl("$ANTHROPIC_BASE_URL/v1/messages");
const shell = (...steps: string[]) => ["--", "sh", "-c", steps.join("; ")];
const readLines = (file: string) => readFileSync(file, "utf8").trim().split("\n");

async function listenUntilTestEnds(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

test("the SDK's calls go where its environment said, and the report is the one that check prints", async () => {
  const api = await startUpstream();
  const { code, stdout, path } = await runRecord(["--", ...AGENT, "edit", "stream"], { ANTHROPIC_BASE_URL: `${api.url}/team` });
  expect(api.received.map(({ url, headers }) => [url, headers.authorization])).toEqual(
    Array(9).fill(["/team/v1/messages", "Bearer dummy-key"]),
  );
  const checked = await runCommand(["check", path(LOG)]);
  expect(checked.stdout).toContain("BREAK system_changed");
  expect([code, stdout]).toEqual([1, expect.stringContaining(checked.stdout.replaceAll(path(LOG), LOG))]);
  expect(readFileSync(path(LOG), "utf8")).not.toContain("dummy-key");
});

test("only this run is judged, at its own lines of the file", async () => {
  const { url } = await startUpstream();
  const path = scratch({ [LOG]: "\n".repeat(100_000) });
  const run = (...habits: string[]) => runRecord(["--upstream", url, "--", ...AGENT, ...habits], {}, path);
  await run("edit");
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("HEALTHY  9 requests in 1 conversation") });
  expect((await run("edit")).stdout).toContain(`where   ${LOG}:100022, system`);
  expect(readLines(path(LOG))).toHaveLength(27);
});

test("lines that another process appends meanwhile stay out of the report", async () => {
  const { url } = await startUpstream();
  const { stdout } = await runRecord(["--json", "--upstream", url, ...shell(`echo '{"request":' >> ${LOG}`, CALL)]);
  expect(JSON.parse(stdout)).toMatchObject({ problems: [], requests: [{ file: "this run", index: 0 }] });
});

test("--json has standard output to itself, and a command that fails is not a pass", async () => {
  const { url } = await startUpstream();
  const { code, stdout, stderr } = await runRecord(["--json", "--upstream", url, ...shell("echo chatter", CALL, "exit 7")]);
  expect([code, JSON.parse(stdout).record]).toEqual([
    1,
    { passed: false, command: { exitCode: 7, signal: null }, failures: ["Failed: the command exited with 7."], notRecorded: [] },
  ]);
  expect(stderr).toContain("chatter");
});

test("the options of check apply", async () => {
  const { url } = await startUpstream();
  const options = ["--upstream", url, "--allow", "system_changed", "--html", "report.html"];
  const { code, path } = await runRecord([...options, "--", ...AGENT, "edit"]);
  expect([code, existsSync(path("report.html"))]).toEqual([0, true]);
  expect((await runRecord(["--upstream", url, "--require", "healthy", ...shell(CALL)])).code).toBe(1);
});

test("--url has every call on the dashboard when the run ends, and its links stay out of --json", async () => {
  const [{ url }, server] = [await startUpstream(), await startServer()];
  onTestFinished(() => server.stop());
  const options = ["--json", "--upstream", url, "--url", server.url, "--tag", "live"];
  const { stdout, stderr } = await runRecord([...options, "--", ...AGENT]);
  const { sessions } = (await server.request("/api/sessions")).body;
  expect(sessions).toMatchObject([{ turns: JSON.parse(stdout).requests.length, tags: ["live"] }]);
  expect(stderr).toContain(`/sessions/${sessions[0].id}`);
});

test("a run in which no call arrived fails, and says what to do", async () => {
  const { url } = await startUpstream();
  const { code, stdout } = await runRecord(["--upstream", url, ...shell(curl(`${url}/v1/messages`))]);
  expect(code).toBe(2);
  expect(stdout).toMatch(/Failed: no call to Claude was recorded.*ANTHROPIC_BASE_URL.*prefixscope_capture/s);
});

test("a run whose calls all got no answer fails, even if the command ignores that", async () => {
  const { url } = await startUpstream((_request, response) => response.destroy());
  const { code, stdout, stderr } = await runRecord(["--upstream", url, ...shell(CALL)]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("Failed: no call got a successful reply (status 502)")]);
  expect(stderr).toContain(`No answer from ${url}`);
});

test("a call that cannot be logged keeps the run from being healthy", async () => {
  const { url } = await startUpstream();
  const large = JSON.stringify({ ...JSON.parse(BODY), system: "x".repeat(2_000_000) });
  const steps = shell(AGENT.join(" "), 'curl -sS -o /dev/null -d @large "$ANTHROPIC_BASE_URL/v1/messages"');
  const env = { ANTHROPIC_BASE_URL: url, PREFIXSCOPE_MAX_RECORD_MB: "1" };
  const { stdout } = await runRecord(["--json", ...steps], env, scratch({ large }));
  expect(JSON.parse(stdout)).toMatchObject({ status: "unknown", doubts: [{ reason: "calls_dropped" }] });
});

test("two variables with two addresses each reach their own, with their own path and key", async () => {
  const [first, second] = [await startUpstream(), await startUpstream()];
  const env = { ANTHROPIC_API_BASE: `${second.url}/claude/v1/messages` };
  const steps = shell(`${CALL} -H 'x-api-key: first'`, curl("$ANTHROPIC_API_BASE", "-H 'x-api-key: second'"));
  const { path } = await runRecord(["--upstream", first.url, ...steps], env);
  expect(first.received).toMatchObject([{ url: "/v1/messages", headers: { "x-api-key": "first" } }]);
  expect(second.received).toMatchObject([{ url: "/claude/v1/messages", headers: { "x-api-key": "second" } }]);
  expect(readLines(path(LOG)).map((line) => JSON.parse(line).request.url)).toEqual([
    `${first.url}/v1/messages`,
    env.ANTHROPIC_API_BASE,
  ]);
});

test("a gateway in a .env file stops the run before it starts, and the advice then works", async () => {
  const gateway = await startUpstream();
  const path = scratch({ ".env": `ANTHROPIC_BASE_URL=${gateway.url}/team\n` });
  const { code, stderr } = await runRecord(shell("touch ran"), {}, path);
  expect([code, existsSync(path("ran"))]).toEqual([2, false]);
  const advised = /--upstream (\S+)\. /.exec(stderr)[1];
  expect(advised).toBe(`${gateway.url}/team`);
  expect((await runRecord(["--upstream", advised, ...shell(CALL)], {}, path)).code).toBe(0);
  expect(gateway.received).toMatchObject([{ url: "/team/v1/messages" }]);
});

test("a call that an assumed upstream turns down is refused with the reason, and is sent nowhere", async () => {
  const api = await startUpstream();
  const findTarget = (path, headers) => {
    if (headers["x-api-key"] === "own") return { origin: api.url, path };
    throw new Error("Not our key.");
  };
  const logger = new CallLogger({ out: scratch()(LOG), dashboard: null, tags: [], reportMismatches: false });
  const servers = new RouteServers(logger, {} as never);
  await servers.start([{ upstream: { name: "Stand-in", findTarget }, addresses: new Map([["URL", api.url]]) }], 0);
  onTestFinished(() => servers.stop());
  const post = (key: string) =>
    fetch(`${servers.variables.URL}/v1/messages`, { method: "POST", body: BODY, headers: { "x-api-key": key } });
  const refused = await post("foreign");
  expect([refused.status, (await refused.json()).error.message]).toEqual([403, "prefixscope: Not our key."]);
  expect([api.received, [...servers.refusals]]).toEqual([[], ["Not our key."]]);
  expect((await post("own")).status).toBe(200);
});

test("calls leave through the company's proxy, and trust its certificate, as the agent's would", async () => {
  const _path = scratch();
  const { identity, file: certificateFile } = makeCertificate("DNS:gateway.invalid");
  const answer = messagesApi();
  const serve = async (request, response) => answer(request, response, await buffer(request));

  const gatewayPort = await listenUntilTestEnds(createTlsServer(identity, serve));
  // Only this proxy knows where gateway.invalid is.
  const seen = [];
  const proxy = createServer(serve)
    .on("request", ({ url }) => seen.push(url))
    .on("connect", ({ url, headers }, socket) => {
      seen.push(`${url} ${headers["proxy-authorization"]}`);
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(gatewayPort, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
  const proxyUrl = `http://me:pw@127.0.0.1:${await listenUntilTestEnds(proxy)}`;
  const env = { HTTPS_PROXY: proxyUrl, http_proxy: proxyUrl, ANTHROPIC_BASE_URL: "https://gateway.invalid" };

  expect((await runRecord(shell(CALL), { ...env, SSL_CERT_FILE: certificateFile })).code).toBe(0);
  expect(await runRecord(shell(CALL), { ...env, ANTHROPIC_BASE_URL: "http://gateway.invalid/a" })).toMatchObject({ code: 0 });
  expect(seen).toEqual([`gateway.invalid:443 Basic ${btoa("me:pw")}`, "http://gateway.invalid/a/v1/messages"]);
  expect(await runRecord(shell(CALL), env)).toMatchObject({ code: 1, stderr: expect.stringContaining("SELF_SIGNED_CERT") });
});

test("--upstream wins over ANTHROPIC_BASE_URL, and says so", async () => {
  const [named, other] = [await startUpstream(), await startUpstream()];
  const { stderr } = await runRecord(["--upstream", named.url, ...shell(CALL)], { ANTHROPIC_BASE_URL: other.url });
  expect([named.received.length, other.received.length]).toEqual([1, 0]);
  expect(stderr).toContain("ANTHROPIC_BASE_URL names another address");
});

test.each(["--http2-prior-knowledge", "--http1.1"])(
  "AWS's variable takes %s, and a reply that breaks off is seen to",
  async (version) => {
    const answer = messagesApi();
    const bedrock = await startUpstream((request, response, body) => {
      if (request.url.endsWith("/invoke")) return answer(request, response, body);
      response.writeHead(200).write("{", () => response.destroy());
    });
    const model = "$AWS_ENDPOINT_URL_BEDROCK_RUNTIME/model/us.anthropic.claude-fable-5-1";
    const steps = ["invoke", "invoke-with-response-stream"].map(
      (action) => `${curl(`${model}/${action}`, `${version} -H 'authorization: Bearer key'`)} && echo whole || echo cut`,
    );
    const { stdout, path } = await runRecord(shell(...steps), { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url });
    expect(stdout).toMatch(/^whole\ncut\n/);
    expect(bedrock.received[0]).toMatchObject({ headers: { authorization: "Bearer key" }, body: Buffer.from(BODY) });
    expect(JSON.parse(readLines(path(LOG))[0]).request.url).toBe(`${bedrock.url}/model/us.anthropic.claude-fable-5-1/invoke`);
  },
);

test("a signal goes to the command, whose last call is still recorded", async () => {
  const { url } = await startUpstream();
  const program = `process.on("SIGTERM", () => fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body: '${BODY}' })
    .then((response) => response.text()).then(() => process.exit(0))); console.log("ready"); setTimeout(() => {}, 30000)`;
  const { child, printed, ended } = spawnRecord(["--upstream", url, "--", process.execPath, "-e", program]);
  await expect.poll(() => printed.stdout, { timeout: 20_000 }).toContain("ready");
  child.kill("SIGTERM");
  const { code, stdout, path } = await ended;
  expect([code, stdout]).toEqual([1, expect.stringContaining("Failed: the command was stopped by SIGTERM.")]);
  expect(readLines(path(LOG))).toHaveLength(1);
});

test("a wrong call is an error before the command runs", async () => {
  const { url } = await startUpstream();
  const { port } = new URL(url);
  for (const [args, message] of [
    [[], "after --, or --upstream"],
    [["--upstream", url, "--require", "healthy"], "--require needs a command"],
    [["--upstream", url, "--", "./absent"], "cannot run ./absent (ENOENT)"],
    [["--upstream", url, "--out", "absent/log", ...shell("touch ran")], "Cannot write to absent/log"],
    [["--upstream", url, "--target", "unknown", ...shell("touch ran")], "not in the model table"],
    [["--upstream", url, "--port", port, ...shell("touch ran")], "where record itself listens"],
  ] as [string[], string][]) {
    const { code, stdout, stderr, path } = await runRecord(args);
    expect([code, stdout, stderr, existsSync(path("ran"))]).toEqual([2, "", expect.stringContaining(message), false]);
  }
});
