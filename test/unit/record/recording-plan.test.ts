import { expect, test } from "vitest";
import { findFileSettings } from "@/lib/cli/record/agent-settings";
import { CLAUDE_API, restoreApiVersion, VERTEX } from "@/lib/cli/record/assumed-upstreams";
import { createRequestOpener, describeProxyInFile, exemptLoopback } from "@/lib/cli/record/company-network";
import { planRecording, replaceOrigin } from "@/lib/cli/record/recording-plan";
import { findCompanyProxy } from "@/lib/cli/shared/company-proxy";
import { scratch } from "@/test/support/scratch";

// Nothing here opens a connection: the providers' addresses are only ever compared as text.

const CLAUDE = "https://api.anthropic.com";
const GATEWAY = "https://gateway.example";
const BEDROCK = "https://bedrock-runtime.eu-west-1.amazonaws.com";
const ASSUMED = { ANTHROPIC_BASE_URL: `assumed ${CLAUDE}` };

const inDotenv = (values: object) => Object.entries(values).map(([variable, value]) => ({ variable, value, file: ".env" }));

/** `routed` maps each variable that is set to the address that it stands for. Vertex's ever-present route is left out. */
function plan(env: object, { dotenv = {}, upstream = "" } = {}) {
  const { routes, notRecorded } = planRecording({
    env: env as NodeJS.ProcessEnv,
    fileSettings: inDotenv(dotenv),
    upstream: upstream ? new URL(upstream) : null,
  });
  const routed = {};
  for (const route of routes.filter(({ upstream }) => upstream !== VERTEX)) {
    for (const [name, address] of route.addresses) {
      if (route.upstream !== CLAUDE_API) expect(route.upstream).toBe(new URL(address).origin);
      routed[name] = route.upstream === CLAUDE_API ? `assumed ${address}` : address;
    }
  }
  return { routed, notRecorded, assumesVertex: routes.some(({ upstream }) => upstream === VERTEX) };
}

test("with no address anywhere, the providers' own are assumed, and no variable that would override a file is set", () => {
  expect(plan({})).toEqual({ routed: ASSUMED, notRecorded: [], assumesVertex: true });
  expect(plan({ ANTHROPIC_BASE_URL: "" }).routed).toEqual(ASSUMED);
});

test("each variable keeps its own address, and --upstream replaces only ANTHROPIC_BASE_URL", () => {
  const env = {
    ANTHROPIC_BASE_URL: `${GATEWAY}/team`,
    ANTHROPIC_API_BASE: "https://other.example/v1/messages",
    ANTHROPIC_VERTEX_BASE_URL: `${GATEWAY}/vertex/v1`,
    ANTHROPIC_FOUNDRY_BASE_URL: "https://mine.services.ai.azure.com/anthropic/",
  };
  expect(plan(env)).toEqual({ routed: env, notRecorded: [], assumesVertex: false });
  expect(plan(env, { upstream: "https://new.example/a/" }).routed).toEqual({
    ...env,
    ANTHROPIC_BASE_URL: "https://new.example/a",
  });
});

test.each([
  [GATEWAY, "http://127.0.0.1:5"],
  [`${GATEWAY}/`, "http://127.0.0.1:5/"],
  ["HTTPS://me:p@ss@[::1]:8443/a@b/v1/messages?v=1", "http://me:p@ss@127.0.0.1:5/a@b/v1/messages?v=1"],
])("only the origin of %s is replaced", (address, expected) => {
  expect(replaceOrigin(address, "http://127.0.0.1:5")).toBe(expected);
});

test("a value that is no address is left alone, and is not printed", () => {
  const { routed, notRecorded } = plan({ ANTHROPIC_BASE_URL: "secret@gateway" });
  expect(routed).toEqual({});
  expect(notRecorded).toEqual([expect.stringMatching(/^Calls through ANTHROPIC_BASE_URL(?!.*secret)/)]);
});

test("a base URL that only a file names stops the run, until the user says which address is meant", () => {
  const dotenv = { ANTHROPIC_BASE_URL: "https://me:secret@gateway.example/team/?key=secret" };
  expect(() => plan({}, { dotenv })).toThrow(/^\.env names a base URL.* --upstream https:\/\/gateway.example\/team\. /);
  expect(() => plan({}, { dotenv: { ANTHROPIC_BASE_URL: "$GATEWAY/team" } })).toThrow("--upstream ADDRESS");
  expect(() => plan({ LANGSMITH_GATEWAY: "true" })).toThrow("LANGSMITH_GATEWAY");
  expect(plan({ LANGSMITH_GATEWAY: "false" }).routed).toEqual(ASSUMED);
  expect(plan({}, { dotenv, upstream: CLAUDE }).routed).toEqual({ ANTHROPIC_BASE_URL: CLAUDE });
  expect(plan({ ANTHROPIC_BASE_URL: GATEWAY }, { dotenv }).routed).toEqual({ ANTHROPIC_BASE_URL: GATEWAY });
  expect(plan({}, { dotenv: { ANTHROPIC_BASE_URL: CLAUDE } }).routed).toEqual({ ANTHROPIC_BASE_URL: CLAUDE });
});

test("another variable that only a file sets is left to the file, unless its host is confirmed", () => {
  const dotenv = { ANTHROPIC_API_BASE: `${GATEWAY}/v1/messages` };
  expect(plan({}, { dotenv })).toMatchObject({
    routed: ASSUMED,
    notRecorded: [expect.stringContaining("ANTHROPIC_API_BASE, which .env sets")],
  });
  expect(plan({}, { dotenv, upstream: CLAUDE }).routed).toEqual({ ANTHROPIC_BASE_URL: CLAUDE });
  expect(plan({}, { dotenv, upstream: GATEWAY }).routed).toEqual({ ANTHROPIC_BASE_URL: GATEWAY, ...dotenv });
  expect(plan({ ANTHROPIC_BASE_URL: GATEWAY }, { dotenv }).routed).toEqual({ ANTHROPIC_BASE_URL: GATEWAY, ...dotenv });
  expect(plan({}, { dotenv: { ANTHROPIC_VERTEX_BASE_URL: GATEWAY } }).assumesVertex).toBe(false);
});

test("--upstream with a cloud platform's host sets that platform's variables, and gets none of the Claude API's calls", () => {
  const key = { AWS_BEARER_TOKEN_BEDROCK: "key" };
  expect(plan(key, { upstream: BEDROCK })).toMatchObject({ notRecorded: [] });
  expect(plan(key, { upstream: BEDROCK }).routed).toEqual({
    ...ASSUMED,
    ANTHROPIC_BEDROCK_BASE_URL: BEDROCK,
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: BEDROCK,
    AWS_BEDROCK_RUNTIME_ENDPOINT: BEDROCK,
  });
  for (const [name, upstream, path] of [
    ["ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "https://bedrock-mantle.us-east-1.api.aws", "/anthropic"],
    ["ANTHROPIC_VERTEX_BASE_URL", "https://us-east5-aiplatform.googleapis.com", "/v1"],
    ["ANTHROPIC_FOUNDRY_BASE_URL", "https://mine.services.ai.azure.com", "/anthropic"],
  ])
    expect(plan(key, { upstream }).routed).toEqual({ ...ASSUMED, [name]: upstream + path });
  expect(plan({}, { upstream: BEDROCK, dotenv: { ANTHROPIC_BASE_URL: GATEWAY } }).routed).toEqual({});
});

test.each([
  [{ AWS_ENDPOINT_URL_BEDROCK_RUNTIME: BEDROCK }, /SigV4.*Set AWS_BEARER_TOKEN_BEDROCK.*prefixscope_capture/],
  [{ ANTHROPIC_AWS_BASE_URL: GATEWAY }, /SigV4.*Set ANTHROPIC_AWS_API_KEY/],
  [{ AWS_BEARER_TOKEN_BEDROCK: "key", AWS_REGION: "eu-west-1" }, `--upstream ${BEDROCK}`],
  [{ ANTHROPIC_FOUNDRY_RESOURCE: "mine" }, "ANTHROPIC_FOUNDRY_BASE_URL=https://mine.services.ai.azure.com/anthropic"],
  [{ AZURE_API_BASE: "https://mine.openai.azure.com" }, "Azure's other models"],
  [{ BEDROCK_MANTLE_API_BASE: GATEWAY }, /SigV4.*Set BEDROCK_MANTLE_API_KEY/],
])("calls that a proxy would break, or cannot place, go their own way with a note: %o", (env, advice) => {
  const { routed, notRecorded } = plan(env);
  expect(routed).toEqual(ASSUMED);
  expect(notRecorded).toHaveLength(1);
  expect(notRecorded[0]).toMatch(advice);
});

test("a gateway in OpenAI's shape is recorded at its own address, and another vendor's API is left alone", () => {
  const env = {
    OPENAI_BASE_URL: "https://openrouter.ai/api/v1",
    OPENAI_API_BASE: "https://mine.snowflakecomputing.com/api/v2/cortex/v1",
    LITELLM_PROXY_API_BASE: GATEWAY,
  };
  expect(plan(env)).toMatchObject({ routed: { ...ASSUMED, ...env }, notRecorded: [] });
  for (const address of ["https://api.openai.com/v1", "https://eu.api.openai.com:443/v1", "https://mine.openai.azure.com/openai"])
    for (const planned of [plan({ OPENAI_BASE_URL: address }), plan({}, { dotenv: { OPENAI_BASE_URL: address } })])
      expect([planned.routed, planned.notRecorded]).toEqual([ASSUMED, []]);
});

test("--upstream gets OpenAI's key only if the agent's own settings lead there", () => {
  const upstream = `${GATEWAY}/v1`;
  expect(plan({}, { upstream }).routed).toEqual({ ANTHROPIC_BASE_URL: upstream });
  const dotenv = { OPENAI_BASE_URL: upstream };
  expect(plan({}, { upstream, dotenv }).routed).toEqual({ ANTHROPIC_BASE_URL: upstream, ...dotenv });
  expect(plan({}, { dotenv }).notRecorded).toEqual([expect.stringContaining("OPENAI_BASE_URL, which .env sets")]);
});

test("an assumed address gets only calls with that provider's own credential", () => {
  const target = { origin: CLAUDE, path: "/v1/messages" };
  for (const headers of [{ "x-api-key": "sk-ant-api03-a" }, { authorization: "Bearer sk-ant-oat01-a", "x-api-key": "" }])
    expect(CLAUDE_API.findTarget("/v1/messages", headers)).toEqual(target);
  for (const headers of [
    {},
    { "x-gateway-key": "a" },
    { "x-api-key": "sk-gateway" },
    { "x-api-key": "sk-ant-a", authorization: "Bearer gateway" },
    { "x-api-key": "sk-ant-a", authorization: "Basic YTpi" },
  ])
    expect(() => CLAUDE_API.findTarget("/v1/messages", headers)).toThrow("--upstream");
  expect(CLAUDE_API.findTarget("/v1/oauth/token", {}).origin).toBe(CLAUDE);

  const findVertex = (region: string, token = "ya29.a") =>
    VERTEX.findTarget(`/v1/projects/p/locations/${region}/publishers/anthropic/models/m:rawPredict`, {
      authorization: `Bearer ${token}`,
    }).origin;
  expect(["global", "eu", "us-east5"].map((region) => findVertex(region))).toEqual([
    "https://aiplatform.googleapis.com",
    "https://aiplatform.eu.rep.googleapis.com",
    "https://us-east5-aiplatform.googleapis.com",
  ]);
  expect(() => findVertex("global", "gateway-key")).toThrow("ANTHROPIC_VERTEX_BASE_URL");
  expect(() => findVertex("other.example#")).toThrow("no region");
});

test("the AI SDK's missing /v1 is restored for the Claude API, and for no other address", () => {
  expect(restoreApiVersion({ origin: CLAUDE, path: "/messages" }).path).toBe("/v1/messages");
  expect(restoreApiVersion({ origin: CLAUDE, path: "/v1/messages" }).path).toBe("/v1/messages");
  expect(restoreApiVersion({ origin: GATEWAY, path: "/messages" }).path).toBe("/messages");
});

test("files are found where dotenv libraries and the SDKs look, and templates are not", () => {
  const line = "ANTHROPIC_BASE_URL=a\n";
  const path = scratch({
    ".env": `not a setting\nexport ANTHROPIC_BASE_URL = "${GATEWAY}" # ours\n# ANTHROPIC_API_BASE=old\nANTHROPIC_API_URL=\n`,
    "app/.env.local": line,
    "app/.env.example": line,
    "app/bot/.env": line,
    "app/config/live": line,
    "home/.config/anthropic/active_config": "work\n",
    "home/.config/anthropic/configs/work.json": JSON.stringify({ base_url: GATEWAY }),
  });
  const find = (command: string, env: object = { ANTHROPIC_API_KEY: "key" }) =>
    findFileSettings(command.split(" "), path("app"), env as NodeJS.ProcessEnv).filter(({ variable }) =>
      variable.startsWith("ANTHROPIC"),
    );
  const listFiles = (command: string) => find(command).map(({ file }) => file);
  expect(find("agent")).toEqual([
    { variable: "ANTHROPIC_BASE_URL", value: "a", file: ".env.local" },
    { variable: "ANTHROPIC_BASE_URL", value: GATEWAY, file: "../.env" },
  ]);
  for (const command of ["python bot/main.py", "python -m bot.main"]) expect(listFiles(command)).toContain("bot/.env");
  for (const command of ["node --env-file=config/live a.js", "uv run --env-file config/live a.py"])
    expect(listFiles(command)).toContain("config/live");
  expect(find("agent", { HOME: path("home") }).at(-1)).toMatchObject({
    value: GATEWAY,
    file: expect.stringMatching(/work.json/),
  });
  expect(find("agent", { HOME: path("home"), ANTHROPIC_API_KEY: "key" })).toHaveLength(2);
});

test.each([
  ["https://api.corp.example", "", true],
  ["https://api.corp.example", "corp.example", false],
  ["https://api.corp.example", "a.example, .CORP.example", false],
  ["https://api.corp.example", "*.corp.example", false],
  ["https://api.corp.example", "rp.example", true],
  ["https://api.corp.example", "corp.example:443", false],
  ["https://api.corp.example", "corp.example:8443", true],
  ["https://api.corp.example", "*", false],
  ["https://10.1.2.3", "10.0.0.0/8", false],
  ["https://11.1.2.3", "10.0.0.0/8,11.0.0.0/x,11.0.0.0/", true],
  ["https://[fd00::1]", "fd00::1", false],
  ["https://localhost:4000", "", false],
  ["http://api.corp.example", "", false],
])("%s with NO_PROXY=%s goes through HTTPS_PROXY: %s", (upstream, NO_PROXY, isProxied) => {
  const proxy = findCompanyProxy(new URL(upstream), { HTTPS_PROXY: "proxy.example:3128", NO_PROXY } as never);
  expect(proxy?.href ?? null).toBe(isProxied ? "http://proxy.example:3128/" : null);
});

test("a proxy that cannot be used is an error, and never a reason to go direct", () => {
  for (const [ALL_PROXY, message] of [
    ["socks5://me:secret@a", /SOCKS(?!.*secret)/],
    ["ftp://me:secret@a", /^ALL_PROXY(?!.*secret)/],
  ])
    expect(() => createRequestOpener(new URL(GATEWAY), { ALL_PROXY } as never)).toThrow(message);
  expect(describeProxyInFile({} as never, inDotenv({ HTTPS_PROXY: "a" }))).toContain(".env sets HTTPS_PROXY");
  expect(describeProxyInFile({ https_proxy: "a" } as never, inDotenv({ HTTPS_PROXY: "a" }))).toBeNull();
});

test("the command's NO_PROXY gains our address and loses nothing", () => {
  const exempt = (env: object, dotenv = {}) => Object.values(exemptLoopback(env as never, inDotenv(dotenv)));
  expect(exempt({})).toEqual(["127.0.0.1", "127.0.0.1"]);
  expect(exempt({ NO_PROXY: "a", no_proxy: "b" })).toEqual(["a,127.0.0.1", "b,127.0.0.1"]);
  expect(exempt({}, { NO_PROXY: "a" })).toEqual(["a,127.0.0.1", "a,127.0.0.1"]);
  expect(exempt({ no_proxy: "*" })).toEqual(["*", "*"]);
});
