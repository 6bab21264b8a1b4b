import { expect, test } from "vitest";
import { formatUrlHost, looksLikeModelCall } from "@/lib/cli/test/hooks/contract";
import { buildProxyVariables } from "@/lib/cli/test/seal/agent-environment";
import { HostRules, MODEL_PATH_PATTERN, parseNamedHost } from "@/lib/cli/test/seal/host-rules";

/** These tests only classify text. Nothing here connects to a host. */

const makeRules = (intercepted = [], letThrough = [], env = {}) =>
  new HostRules(intercepted.map(parseNamedHost), letThrough.map(parseNamedHost), env);
const classify = (rules: HostRules, address: string) => rules.classify(formatUrlHost(new URL(`https://${address}`)));

test.each([
  "api.anthropic.com",
  "API.Anthropic.com.",
  "bedrock-runtime.eu-west-1.amazonaws.com",
  "bedrock-runtime-fips.us-east-1.amazonaws.com",
  "vpce-01.bedrock-runtime.us-east-1.vpce.amazonaws.com",
  "us-east5-aiplatform.googleapis.com",
  "aiplatform.eu.rep.googleapis.com",
  "team.services.ai.azure.com",
  "openrouter.ai",
])("%s is a provider", (host) => expect(classify(makeRules(), host)).toBe("provider"));

test.each(["s3.amazonaws.com", "oauth2.googleapis.com", "docs.anthropic.com", "api-anthropic.com", "api.anthropic.com.example"])(
  "%s is not",
  (host) => expect(classify(makeRules(), host)).toBeUndefined(),
);

test("--intercept wins over --let-through, which wins over what is built in, and a port narrows each", () => {
  const rules = makeRules(["gateway.example:443", "https://[::1]:4000/v1"], ["gateway.example", "api.openai.com", "localhost"]);
  const addresses = ["gateway.example", "gateway.example:8443", "api.openai.com", "127.0.0.1:4000", "127.0.0.1:4001"];
  expect(addresses.map((address) => classify(rules, address))).toEqual(["provider", "allowed", "allowed", "provider", "allowed"]);
  expect(["gateway.example", "gateway.example:8443", ""].map((header) => rules.isProviderHeader(header))).toEqual([
    true,
    false,
    false,
  ]);
});

test.each(["", "two words", "host:port", "a(b"])("%j is no host", (text) => expect(parseNamedHost(text)).toBeNull());

test("NO_PROXY keeps only the entries that cannot lead to a provider", () => {
  const inherited = {
    NO_PROXY: "*, .amazonaws.com,com,anthropic.com:443,10.0.0.0/8,db.internal",
    no_proxy: ".corp.example,intranet",
  };
  const readNoProxy = (rules) => buildProxyVariables("http://127.0.0.1:1", rules, inherited).no_proxy;
  expect(readNoProxy(makeRules())).toBe("db.internal,.corp.example,intranet,127.0.0.1,localhost");
  expect(readNoProxy(makeRules(["llm.corp.example", "localhost:4000"]))).toBe("db.internal,intranet");
});

test.each([
  ["POST", "/anything", true, true],
  ["POST", "/model/us.anthropic.claude-fable-5-1/converse-stream", false, true],
  ["POST", "/v1/projects/p/locations/l/publishers/anthropic/models/m:rawPredict", false, true],
  ["POST", "/v1/chat/completions", false, true],
  ["POST", "/v1/messages", false, false],
  ["GET", "/v1/models", true, false],
])("%s %s, with the version header %s, is a call to a model: %s", (method, path, hasAnthropicVersion, expected) => {
  expect(looksLikeModelCall({ modelPathPattern: MODEL_PATH_PATTERN }, { method, path, hasAnthropicVersion })).toBe(expected);
});
