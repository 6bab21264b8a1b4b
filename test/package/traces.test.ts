import { execFile, execSync } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { loopback, messagesApi } from "@/test/support/loopback-api";
import { startTeam, type Team } from "@/test/support/team";

const PROGRAMS = resolvePackageFile("test/tracers");

let team: Team;
let api: Awaited<ReturnType<typeof loopback>>;
let header: string;
beforeAll(async () => {
  execSync("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline", { cwd: PROGRAMS, stdio: "pipe" });
  [team, api] = await Promise.all([startTeam(), loopback(messagesApi())]);
  header = `Authorization=${encodeURIComponent((await team.token(team.admin, "upload")).authorization)}`;
});
afterAll(async () => {
  api.close();
  await team.server.stop();
});

const get = async (path: string) => (await team.send("GET", path, team.admin)).body;

function runAgent(service: string, args: string[], settings: object = {}, launcher: string[] = []) {
  const env = {
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: api.url,
    OTEL_SERVICE_NAME: service,
    OTEL_RESOURCE_ATTRIBUTES: "deployment.environment.name=staging",
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${team.server.url}/v1/traces`,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: header,
    ...settings,
  };
  return promisify(execFile)(process.execPath, [...launcher, `${PROGRAMS}/agent.js`, ...args], { env });
}

/** The one session that a run of the agent leaves. */
async function traced(service: string, args: string[], settings?: object) {
  await runAgent(service, args, settings);
  const { sessions } = await get(`/api/sessions?tag=${service}`);
  expect(sessions).toHaveLength(1);
  const view = await get(`/api/sessions/${sessions[0].id}`);
  // The agent has no cache marker, and a long run is rightly told so.
  return { ...view, findings: view.findings.filter(({ cause }) => cause !== "cache_marker_missing") };
}

const GZIP = { OTEL_EXPORTER_OTLP_TRACES_COMPRESSION: "gzip" };
const AS_JSON = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
const CONTENT = { ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE: "content" };

test.each([
  ["openinference-protobuf", "openinference", {}, "healthy"],
  ["both-writers-gzipped-json", "openinference", { ...CONTENT, ...AS_JSON, ...GZIP }, "healthy"],
  ["ai-sdk-gzipped-protobuf", "ai-sdk", GZIP, "healthy"],
  ["sdk-alone-json", "sdk", { ...CONTENT, ...AS_JSON }, "unknown"],
])("%s: the edit is found, and a run without it has no finding", async (name, writer, settings, unedited) => {
  const edited = await traced(name, [writer, "date"], settings);
  expect(edited).toMatchObject({ status: "broken", tags: [name, "staging"], findings: [{ cause: "system_changed" }] });
  expect(edited.requests.map(({ kind = "turn" }) => kind)).toEqual(["turn", "turn", "error"]);

  const plain = await traced(`${name}-plain`, [writer], settings);
  expect([plain.status, plain.requests.length, plain.edits]).toEqual([unedited, 4, []]);
});

test.each([
  ["runner", "sdk", CONTENT, "unknown"],
  ["runner-streamed", "sdk", { ...CONTENT, STREAM: "true" }, "unknown"],
  ["runner-openinference", "openinference", {}, "healthy"],
  ["runner-both-writers", "openinference", CONTENT, "healthy"],
])(
  "%s: the tool runner's threads are one conversation, and an edit between them is found",
  async (name, writer, own, unedited) => {
    const settings = { ...own, TOOL_RUNNER: "true" };
    const plain = await traced(`${name}-plain`, [writer], settings);
    expect([plain.status, plain.findings, plain.conversations.length]).toEqual([unedited, [], 1]);
    expect(plain.requests.length).toBeGreaterThanOrEqual(10);

    expect(await traced(name, [writer, "date"], settings)).toMatchObject({
      status: "broken",
      findings: [{ cause: "system_changed" }],
    });
  },
);

test.each(["openinference", "ai-sdk"])(
  "the spans that %s sends during `prefixscope test` are one synthetic session",
  async (writer) => {
    const service = `${writer}-under-test`;
    const launcher = [resolvePackageFile("dist/cli.js"), "test", "--", process.execPath];
    await expect(runAgent(service, [writer, "date"], {}, launcher)).rejects.toMatchObject({ code: 1 });
    const { sessions } = await get(`/api/sessions?tag=${service}`);
    expect(sessions).toMatchObject([{ synthetic: true, status: "broken", conversations: 1 }]);
  },
);

test("what the SDK's limit on length cuts is no edit", async () => {
  const view = await traced("cut", ["ai-sdk"], { OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT: "700" });
  expect([view.status, view.edits]).toEqual(["unknown", []]);
});

test("hidden content is refused by the name of its setting, and stores nothing", async () => {
  await runAgent("hidden", ["openinference"], { OPENINFERENCE_HIDE_INPUTS: "true" });
  expect((await get("/api/sessions?tag=hidden")).sessions).toEqual([]);
  expect((await get("/api/traces")).problem).toContain("OPENINFERENCE_HIDE_INPUTS");
});
