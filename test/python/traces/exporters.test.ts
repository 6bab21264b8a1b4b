import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { serveSimulator } from "@/test/support/served-simulator";
import { startTeam, type Team } from "@/test/support/team";

/** Real Python clients call the simulator, and OpenTelemetry's real exporter sends their spans to a running server. */

const LITELLM = "litellm_agent.py";
const MODEL = "anthropic/claude-fable-5-1";

let team: Team;
let authorization: string;
beforeAll(async () => {
  team = await startTeam();
  ({ authorization } = await team.token(team.admin, "upload"));
});
afterAll(() => team.server.stop());

const get = async (path: string) => (await team.send("GET", path, team.admin)).body;

/** Returns the sessions that the spans left, and the report on what the simulator really got. */
async function runAgent(service: string, [program, ...args]: string[], settings: object = {}) {
  const simulator = await serveSimulator({ calls: ["look_up"] });
  const env = {
    ...OFFLINE_ENV,
    ANTHROPIC_API_KEY: "dummy",
    ANTHROPIC_BASE_URL: simulator.origin,
    ANTHROPIC_API_BASE: simulator.origin,
    OTEL_SERVICE_NAME: service,
    OTEL_EXPORTER_OTLP_ENDPOINT: team.server.url,
    // LiteLLM does not decode this variable as OpenTelemetry does, and both accept a plain space.
    OTEL_EXPORTER_OTLP_HEADERS: `Authorization=${authorization}`,
    ...settings,
  };
  await promisify(execFile)(findPython(), [join(import.meta.dirname, program), ...args], { env });
  const { sessions } = await get(`/api/sessions?tag=${service}`);
  const views = await Promise.all(sessions.map(({ id }) => get(`/api/sessions/${id}`)));
  return { views, wire: (await simulator.readLog()).report };
}

const listBreaks = ({ findings }) => findings.filter(({ severity }) => severity === "break").map(({ cause }) => cause);

test.each(["none", "gzip", "deflate"])("the SDK's spans with compression %s give the wire's result", async (compression) => {
  const settings = { OTEL_EXPORTER_OTLP_COMPRESSION: compression };
  const plain = await runAgent(`sdk-${compression}`, ["sdk_agent.py"], settings);
  expect([plain.wire.status, plain.views]).toMatchObject(["healthy", [{ status: "healthy", requests: { length: 5 } }]]);

  const edited = await runAgent(`sdk-${compression}-edited`, ["sdk_agent.py", "date"], settings);
  expect([edited.wire, ...edited.views].map(listBreaks)).toEqual([["system_changed"], ["system_changed"]]);
});

test("when Python's limit drops a span's oldest attribute, the doubt names that limit", async () => {
  const { views } = await runAgent("sdk-limited", ["sdk_agent.py"], { OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT: "4" });
  expect(new Set(views.map(({ status }) => status))).toEqual(new Set(["unknown"]));
  expect(views[0].doubts[0].message).toContain("OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT");
});

test("LiteLLM's spans of a healthy run on /v1/messages are one unknown session with no finding", async () => {
  const { views, wire } = await runAgent("litellm-messages", [LITELLM, "messages", MODEL]);
  expect([wire.status, views]).toMatchObject(["healthy", [{ status: "unknown", findings: [], requests: { length: 5 } }]]);
  expect(views[0].doubts[0].message).toContain("LiteLLM's spans of /v1/messages");
});

test("LiteLLM's spans of streamed chat completions name the edit behind a 400", async () => {
  const { views, wire } = await runAgent("litellm-chat", [LITELLM, "chat", MODEL, "stream", "date"]);
  expect([wire, ...views].map(listBreaks)).toEqual([["system_changed"], ["system_changed"]]);
  expect(views[0].requests).toHaveLength(wire.requests.length);
});

test("a break that LiteLLM itself causes, by reordering a reply's blocks, is broken in its spans too", async () => {
  const { views, wire } = await runAgent("litellm-reordered", [LITELLM, "chat", MODEL]);
  expect([wire, ...views].map(listBreaks)).toEqual([["reply_reshaped"], ["unexplained"]]);
});
