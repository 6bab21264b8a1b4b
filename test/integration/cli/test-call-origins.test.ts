import { readFileSync, symlinkSync } from "node:fs";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { findMarkedLine, runAndReadRecords, SUITE, TYPED_AGENT } from "@/test/support/call-records";
import { scratch } from "@/test/support/scratch";
import { startStandIn } from "@/test/support/stand-in-provider";

const NODE = process.execPath;
const linkPackages = (folder) => symlinkSync(resolvePackageFile("node_modules"), `${folder}/node_modules`);
const run = (files, command, more = {}) => runAndReadRecords(files, command, { prepare: linkPackages, ...more });
const PLAIN_AGENT = transformSync(TYPED_AGENT, { loader: "ts" }).code;

const SDK_START = `import Anthropic from "@anthropic-ai/sdk";
const client = new Anthropic();
const request = { model: "claude-fable-5-1", max_tokens: 99, messages: [{ role: "user", content: "Hello." }] };
const tools = [{ name: "search", description: "Searches.", input_schema: { type: "object" }, run: () => "ok", parse: (input) => input }];`;

describe("the stack", () => {
  test.each([
    ["create", "await client.messages.create(request);", 1],
    ["create with a stream", "for await (const _ of await client.messages.create({ ...request, stream: true }));", 1],
    ["stream", "await client.messages.stream(request).finalMessage();", 1],
    ["countTokens", "await client.messages.countTokens({ ...request, max_tokens: undefined });", 1],
    ["the tool runner", "await client.beta.messages.toolRunner({ ...request, tools });", 2],
    [
      "a streaming tool runner",
      "for await (const stream of client.beta.messages.toolRunner({ ...request, tools, stream: true })) await stream.done();",
      2,
    ],
  ])("leads through the SDK's %s to the agent's lines", async (_, call, count) => {
    const files = {
      "my agent (1).mjs": `${SDK_START}
        async function ask() {
          await new Promise(setImmediate);
          ${call} // CALL
        }
        await ask(); // OUTER`,
    };
    const { records, folder } = await run(files, [NODE, "my agent (1).mjs"], { options: ["--call", "search", "--steps", "1"] });
    const expected = [findMarkedLine(files, "CALL"), findMarkedLine(files, "OUTER")];
    expect(records.map(({ places }) => places)).toEqual(Array(count).fill(expected));
    const outside = records[0].frames.filter(({ file }) => !file.startsWith(folder));
    expect(outside.length).toBeGreaterThan(0);
    for (const { file } of outside) expect(file).toMatch(/^\/.*\/node_modules\//);
  });

  test("is each call's own when calls overlap, and when another client follows the SDK", async () => {
    const files = {
      "agent.mjs": `${SDK_START}
        const first = client.messages.create(request); // FIRST
        const second = client.messages.create(request); // SECOND
        await Promise.all([second, first]);
        await fetch(client.baseURL + "/v1/messages", { method: "POST", body: JSON.stringify(request) }); // THIRD`,
    };
    const { records } = await run(files, [NODE, "agent.mjs"]);
    expect(records.map(({ places }) => places)).toEqual(
      ["FIRST", "SECOND", "THIRD"].map((mark) => [findMarkedLine(files, mark)]),
    );
  });

  test("has the source's lines under tsx", async () => {
    const files = {
      "agent.mts": `type Unused = {\n  a: 1;\n};\n${SDK_START}
        async function ask(): Promise<void> {
          await client.messages.create(request); // CALL
        }
        await ask(); // OUTER`,
    };
    const { records } = await run(files, [NODE, "node_modules/tsx/dist/cli.mjs", "agent.mts"]);
    expect(records[0].places).toEqual([findMarkedLine(files, "CALL"), findMarkedLine(files, "OUTER")]);
  });

  test.each([
    ["http", 'text((await once(http.request(url, { method: "POST" }).end(body), "response"))[0])'],
    [
      "https",
      'text((await once(https.request({ host: url.hostname, port: url.port, path: url.pathname, method: "POST" }).end(body), "response"))[0])',
    ],
    [
      "http2",
      'text(http2.connect(url).on("connect", (session) => session.unref()).request({ ":method": "POST", ":path": url.pathname }).end(body))',
    ],
  ])("is recorded for a client of node:%s, and joined to its request", async (name, post) => {
    const provider = await startStandIn();
    const files = {
      "agent.mjs": `import ${name} from "node:${name}"; import { once } from "node:events"; import { text } from "node:stream/consumers";
        import { test } from "node:test"; import { converse } from "${resolvePackageFile("test/support/plain-agent.js")}";
        const url = new URL("${name === "http" ? "http" : "https"}://${provider.host}/v1/messages");
        const post = async (body) => ${post}; // CALL
        const alive = setInterval(() => {}, 1000);
        test("counts", () => converse({ post, system: () => "Number " + Math.random() }).finally(() => clearInterval(alive)));`,
    };
    const { records, report } = await run(files, [NODE, "agent.mjs"], { options: ["--intercept", provider.host] });
    expect(records.map(({ places }) => places[0])).toEqual(Array(3).fill(findMarkedLine(files, "CALL")));
    expect(report.findings[0].testName).toBe("counts");
  });
});

describe("the test's name", () => {
  test.each(["forks", "threads", "vmThreads"])("comes from Vitest's pool of %s, with the source's lines", async (pool) => {
    const files = {
      "agent.ts": TYPED_AGENT,
      "desk.test.ts": `import { describe, it } from "vitest";\nimport { talk } from "./agent";${SUITE}`,
    };
    const { records, report } = await run(files, [NODE, "node_modules/vitest/vitest.mjs", "run", "--no-cache", `--pool=${pool}`]);
    expect(report.findings.map(({ testName }) => testName)).toEqual(["the desk > changes mode"]);
    expect(records[3].places).toEqual([findMarkedLine(files, "CALL"), findMarkedLine(files, "TEST")]);
  });

  test("is left out for Vitest's concurrent tests, where it would be another test's", async () => {
    const suite = SUITE.replace("describe(", "describe.concurrent(");
    const files = {
      "agent.ts": TYPED_AGENT,
      "desk.test.ts": `import { describe, it } from "vitest";\nimport { talk } from "./agent";${suite}`,
    };
    const { records } = await run(files, [NODE, "node_modules/vitest/vitest.mjs", "run", "--no-cache"]);
    expect(records.map(({ testName }) => testName)).toEqual(Array(6).fill(null));
  });

  test.each([
    ["in turn", SUITE],
    ["at once", SUITE.replace('"the desk",', '"the desk", { concurrency: true },')],
  ])("comes from node:test, whose tests run %s", async (_, suite) => {
    const files = {
      "agent.mjs": PLAIN_AGENT,
      "desk.test.mjs": `import { describe, it } from "node:test"; import { talk } from "./agent.mjs";${suite}`,
    };
    const { report } = await run(files, [NODE, "--test", "desk.test.mjs"]);
    expect(report.findings.map(({ testName }) => testName)).toEqual(["the desk > changes mode"]);
  });
});

describe("recording", () => {
  test.each(["(_, sites) => sites", '() => "a layout of its own"'])(
    "leaves the agent's stack settings alone, and copes with the formatter %s",
    async (formatter) => {
      const files = {
        "agent.mjs": `${SDK_START}
          import assert from "node:assert";
          const format = ${formatter};
          Object.assign(Error, { stackTraceLimit: 0, prepareStackTrace: format });
          await client.messages.create(request); // CALL
          assert.deepEqual([Error.stackTraceLimit, Error.prepareStackTrace], [0, format]);
          const promise = Promise.resolve({ get body() { throw new Error("read"); } });
          assert.equal(Promise.resolve(promise), promise);
          console.log("unchanged");`,
      };
      const { records, stderr } = await run(files, [NODE, "agent.mjs"]);
      expect(stderr).toContain("unchanged");
      expect(records[0].places).toEqual([findMarkedLine(files, "CALL")]);
    },
  );

  test("puts nothing into the log, and sends nothing to a host that is let through", async () => {
    const mock = await startStandIn();
    const headerNames: string[] = [];
    mock.server.on("request", ({ headers }) => headerNames.push(...Object.keys(headers)));
    const out = scratch()("run.jsonl");
    const files = {
      "agent.mjs": PLAIN_AGENT,
      "desk.test.mjs": `import { describe, it } from "node:test"; import { talk } from "./agent.mjs"; import http from "node:http";
        await fetch("${mock.url}/v1/messages", { method: "POST", headers: { "anthropic-version": "2023-06-01" } });
        http.request("${mock.url}/v1/messages", { method: "POST" }, (reply) => reply.resume()).end();${SUITE}`,
    };
    const options = ["--out", out, "--let-through", mock.host];
    const { records, folder } = await run(files, [NODE, "desk.test.mjs"], { options });
    expect([records.length, mock.seen.requests.length]).toEqual([6, 2]);
    expect(headerNames.filter((name) => name.includes("prefixscope"))).toEqual([]);
    for (const text of [folder, "agent.mjs", "changes mode", "x-prefixscope"])
      expect(readFileSync(out, "utf8")).not.toContain(text);
  });

  test.each([
    ["cannot be written", "fs.rmSync(calls, { recursive: true }); await talk(true); fs.mkdirSync(calls);"],
    ["is missing", "await talk(true); for (const file of list()) fs.rmSync(file);"],
    [
      "has the wrong shape",
      'await talk(true); for (const file of list()) fs.writeFileSync(file, \'{"testName":7,"frames":[{"file":"a"}]}\');',
    ],
  ])("loses only the hint if a record %s", async (_, steps) => {
    const files = {
      "agent.mjs": PLAIN_AGENT,
      "desk.test.mjs": `import { test } from "node:test"; import { talk } from "./agent.mjs"; import fs from "node:fs";
        const calls = process.env.PREFIXSCOPE_TEST_RUN + "/calls";
        const list = () => fs.readdirSync(calls).map((name) => calls + "/" + name);
        test("talks", async () => { ${steps} });`,
    };
    const { report, code, stderr } = await run(files, [NODE, "--test-reporter=tap", "desk.test.mjs"]);
    expect(stderr).toContain("# pass 1");
    expect([code, report.findings.map(({ cause, testName }) => [cause, testName])]).toEqual([1, [["system_changed", undefined]]]);
  });
});
