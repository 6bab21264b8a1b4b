import { describe } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { type PlatformClient, testPlatformClient } from "@/test/support/platform-runs";
import { findPython } from "@/test/support/python";

const BEDROCK = "anthropic.claude-fable-5-1";
const VERTEX = "/projects/demo/locations/us-east5/publishers/anthropic/models/claude-fable-5-1";
const INVOKE: [string, string] = [`/us.${BEDROCK}/invoke`, `/us.${BEDROCK}/invoke-with-response-stream`];
const CONVERSE: [string, string] = [`${BEDROCK}/converse`, `${BEDROCK}/converse-stream`];

const SDK = { platform: "bedrock", userAgent: /^Anthropic\w+\/Python/, error: "BadRequestError" };
const BOTO3 = { platform: "bedrock", userAgent: /^Boto3/, error: "errorfactory.ValidationException", habits: ["count"] };
const LITELLM = { platform: "bedrock", userAgent: /^litellm/, error: "BadRequestError", options: [] };

const CLIENTS: Record<string, Omit<PlatformClient, "command">> = {
  bedrock: { ...SDK, urlEnds: INVOKE },
  vertex: { ...SDK, platform: "vertex", urlEnds: [`${VERTEX}:rawPredict`, `${VERTEX}:streamRawPredict`], habits: ["count"] },
  foundry: { ...SDK, platform: "foundry", urlEnds: ["/v1/messages", "/v1/messages"], habits: ["count"] },
  "boto3-invoke": { ...BOTO3, urlEnds: INVOKE },
  "boto3-converse": { ...BOTO3, urlEnds: CONVERSE },
  "litellm-converse": { ...LITELLM, urlEnds: CONVERSE },
  "litellm-invoke": { ...LITELLM, urlEnds: INVOKE, hoistsSystemMessages: true },
  // To stream, this call imports FastAPI, which the environment lacks.
  "litellm-messages": { ...LITELLM, urlEnds: [INVOKE[0]], error: "400 Bad Request", options: ["--call", "search"] },
};

const RUNS = [
  ...Object.keys(CLIENTS).map((name) => [name, "current"] as const),
  ...["bedrock", "vertex"].map((name) => [name, "older"] as const),
];

describe.each(RUNS)("%s in the %s environment", (name, environment) => {
  const command = [findPython(environment), resolvePackageFile("test/python/platforms/agent.py"), name];
  testPlatformClient({ ...CLIENTS[name], command });
});
