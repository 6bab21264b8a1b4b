import { describe, expect, test } from "vitest";
import { CLIENT_VARIABLES } from "@/lib/cli/shared/client-variables";
import { makeCertificate } from "@/test/support/certificate";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";
import { startCompanyProxy, startSocksProxy, startStandIn } from "@/test/support/stand-in-provider";
import { nodeProgram, runUnderTest, withoutHook } from "@/test/support/test-command";

/** Every provider here is a stand-in on loopback. */

const viaModule = (name: string) => `async (body) => {
  const request = (await import("node:${name}")).request(url, { method: "POST" }).end(body);
  return text((await once(request, "response"))[0]);
}`;
const VIA_HTTP2 = `async (body) => {
  const session = (await import("node:http2")).connect(url);
  return text(session.request({ ":method": "POST", ":path": new URL(url).pathname }).end(body)).finally(() => session.close());
}`;
const curlModel = (url: string) => `curl -sS -H 'anthropic-version: 2023-06-01' -d '{}' ${url}/v1/messages`;

describe("in Node", () => {
  test.each([
    ["fetch", "http", "(body) => postWithFetch(body, url)"],
    ["fetch", "https", "(body) => postWithFetch(body, url)"],
    ["the http module", "http", viaModule("http")],
    ["the https module", "https", viaModule("https")],
    ["the http2 module", "https", VIA_HTTP2],
  ])("%s goes to the simulator in place of an %s address in the code", async (_, scheme, post) => {
    const provider = await startStandIn();
    const program = nodeProgram(`import { once } from "node:events"; import { text } from "node:stream/consumers";
      const url = "${scheme}://${provider.host}/team/anthropic/v1/messages";
      await converse({ post: ${post} });`);
    const { code, output } = await runUnderTest(["--intercept", provider.host], program);
    expect(output).toContain("HEALTHY  3 requests");
    expect([code, provider.seen.connections]).toEqual([0, 0]);
  });

  test("a gateway that the environment named is a provider, under any name for this machine", async () => {
    const provider = await startStandIn();
    const url = provider.url.replace("127.0.0.1", "localhost");
    const program = nodeProgram(`await converse({ post: (body) => postWithFetch(body, "${url}/v1/messages") })`);
    const { code } = await runUnderTest([], program, { ANTHROPIC_API_BASE: `${provider.url}/v1/messages` });
    expect([code, provider.seen.connections]).toEqual([0, 0]);
  });

  test.each([
    ["a worker thread", (file) => `new (await import("node:worker_threads")).Worker(${file}, { execArgv: [] })`],
    [
      "a child with an empty environment",
      (file) => `(await import("node:child_process")).spawn(process.execPath, [${file}], { env: {} })`,
    ],
    [
      "a synchronous child",
      (file) => `(await import("node:child_process")).execFileSync(process.execPath, [${file}], { env: {} })`,
    ],
  ])("%s is sealed too", async (_, start) => {
    const provider = await startStandIn();
    const agent = nodeProgram(`await converse({ post: (body) => postWithFetch(body, "${provider.url}/v1/messages") })`).at(-1);
    const file = JSON.stringify(scratch({ "agent.mjs": agent })("agent.mjs"));
    const { code, output } = await runUnderTest(["--intercept", provider.host], nodeProgram(start(file)));
    expect([code, provider.seen.connections], output).toEqual([0, 0]);
  });

  test("other traffic and the agent's own hook go on working, with no proxy in the way", async () => {
    const [provider, weather] = [await startStandIn(), await startStandIn()];
    const hook = scratch({ "own hook.cjs": 'globalThis.own = "loaded";' })("own hook.cjs");
    const program = nodeProgram(`await converse();
      const reply = await fetch("${weather.url}/v1/messages", { method: "POST", body: "an SMS" });
      console.log(own, await reply.text(), process.env.HTTPS_PROXY);`);
    const { code, stdout } = await runUnderTest(["--intercept", provider.host], program, { NODE_OPTIONS: `--require "${hook}"` });
    expect(stdout).toContain("loaded sunny undefined");
    expect(code).toBe(0);
  });

  test("a call to a model at an unknown host is refused and fails the run, unless it is let through", async () => {
    const gateway = await startStandIn();
    const out = scratch()("run.jsonl");
    const program = nodeProgram(`await converse(); await postWithFetch("{}", "${gateway.url}/v1/messages").catch(() => {});`);
    const refused = await runUnderTest(["--out", out], program);
    expect(refused.stdout).toContain(`Failed: the agent tried to call a model at ${gateway.host}`);
    expect([refused.code, gateway.seen.connections]).toEqual([1, 0]);
    expect((await runCommand(["check", out])).stdout).toMatch(/^UNKNOWN/);

    expect((await runUnderTest(["--let-through", "localhost"], program)).code).toBe(0);
    expect(gateway.seen.requests).toEqual(["POST /v1/messages"]);
  });
});

describe("in another language", () => {
  const afterConversation = (script: string) => [
    "sh",
    "-c",
    `"$@" && { ${script}; }; true`,
    "sh",
    ...nodeProgram("await converse()"),
  ];

  test.each(["http", "https"])(
    "an %s call to a provider is refused, and fails a run that is otherwise healthy",
    async (scheme) => {
      const provider = await startStandIn();
      const command = afterConversation(curlModel(`${scheme}://${provider.host}`));
      const { code, stdout } = await runUnderTest(["--intercept", provider.host], command, {
        NO_PROXY: "*",
        no_proxy: "127.0.0.1",
      });
      expect(stdout).toContain(`Failed: the agent tried to call a model at ${provider.host}`);
      expect([code, provider.seen.connections]).toEqual([1, 0]);
    },
  );

  test("a program that Node starts still has the proxy", async () => {
    const provider = await startStandIn();
    const program = nodeProgram(`(await import("node:child_process")).exec(${JSON.stringify(curlModel(provider.url))})`);
    const { code, stdout } = await runUnderTest(["--intercept", provider.host], program);
    expect(stdout).toContain(provider.host);
    expect(stdout).not.toContain("no request reached");
    expect([code, provider.seen.connections]).toEqual([1, 0]);
  });

  test("the simulator and other services answer through the proxy, and a closed port stays closed", async () => {
    const [provider, weather, closed] = [await startStandIn(), await startStandIn(), await startStandIn()];
    closed.server.close();
    const script = [
      `curl -s -d city=Oslo '${weather.url}/now?unit=C'`,
      `curl -s --proxytunnel ${weather.url}/tunnelled`,
      `curl -s ${closed.url} || echo unreachable`,
      `curl -s $ANTHROPIC_BASE_URL/v1/messages/count_tokens -d '{"model":"claude-fable-5-1","messages":[{"role":"user","content":"Hi"}]}'`,
    ];
    const { code, stdout } = await runUnderTest(["--intercept", provider.host], afterConversation(script.join("; ")));
    expect(stdout).toContain('sunnysunnyunreachable\n{"input_tokens":');
    expect(weather.seen.requests).toEqual(["POST /now?unit=C", "GET /tunnelled"]);
    expect(code).toBe(0);
  });

  test("TLS to other services stays verified, in a tunnel and where the client leaves it to the proxy", async () => {
    const { identity, file } = makeCertificate("IP:127.0.0.1");
    const [provider, weather] = [await startStandIn(), await startStandIn(identity)];
    const script = `curl -s --cacert ${file} ${weather.url}; curl -s --request-target ${weather.url}/now http://${weather.host}`;
    const run = (env) => runUnderTest(["--intercept", provider.host], afterConversation(script), env);
    await run({});
    expect(weather.seen.requests).toEqual(["GET /"]);
    expect((await run({ NODE_EXTRA_CA_CERTS: file })).stdout).toContain("sunnysunny");
  });

  test("other traffic still leaves through a SOCKS proxy", async () => {
    const weather = await startStandIn();
    const env = { all_proxy: await startSocksProxy(weather.server.address().port) };
    const script = "curl -s http://weather.test/plain; curl -s --proxytunnel http://weather.test/tunnelled";
    expect((await runUnderTest([], afterConversation(script), env)).stdout).toContain("sunnysunny");
  });

  test("other traffic still leaves through the company's proxy", async () => {
    const weather = await startStandIn();
    const company = await startCompanyProxy(weather.server.address().port);
    const proxy = `http://ann:p%40ss@${company.host}`;
    const script = "curl -s http://weather.test/plain; curl -s --proxytunnel http://weather.test:8080/tunnelled";
    const { code, stdout } = await runUnderTest([], afterConversation(script), { http_proxy: proxy, https_proxy: proxy });
    expect(stdout).toContain("sunnysunny");
    expect(company.seen.requests).toEqual([
      "GET http://weather.test/plain",
      `CONNECT weather.test:8080 Basic ${btoa("ann:p@ss")}`,
    ]);
    expect(code).toBe(0);
  });
});

test("no known address or key for Claude reaches the command, and AWS's other credentials do", async () => {
  const keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "AWS_BEARER_TOKEN_BEDROCK"];
  const names = [...keys, "CLAUDE_CODE_USE_BEDROCK", ...CLIENT_VARIABLES.map(({ name }) => name)];
  const inherited = { ...Object.fromEntries(names.map((name) => [name, "real"])), AWS_ACCESS_KEY_ID: "kept" };
  const { stdout } = await runUnderTest([], withoutHook(nodeProgram("console.log(JSON.stringify(process.env))")), inherited);
  const env = JSON.parse(stdout.split("\n")[0]);
  expect(names.filter((name) => env[name] === "real")).toEqual([]);
  expect(env.ANTHROPIC_BASE_URL).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(env).toMatchObject({
    ANTHROPIC_API_BASE: env.ANTHROPIC_BASE_URL,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: env.ANTHROPIC_BASE_URL,
    ANTHROPIC_VERTEX_BASE_URL: `${env.ANTHROPIC_BASE_URL}/v1`,
    ANTHROPIC_FOUNDRY_BASE_URL: `${env.ANTHROPIC_BASE_URL}/anthropic`,
    AWS_ACCESS_KEY_ID: "kept",
  });
});
