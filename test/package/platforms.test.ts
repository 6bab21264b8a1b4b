import { execSync } from "node:child_process";
import { beforeAll, describe } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { type PlatformClient, testPlatformClient } from "@/test/support/platform-runs";

const BEDROCK = "/model/us.anthropic.claude-fable-5-1";
const VERTEX = "/projects/demo/locations/global/publishers/anthropic/models/claude-fable-5-1";
const INVOKE: [string, string] = [`${BEDROCK}/invoke`, `${BEDROCK}/invoke-with-response-stream`];

const AWS = { platform: "bedrock", userAgent: /^aws-sdk-js/, error: "ValidationException" };
const SDK = { platform: "bedrock", userAgent: /^Anthropic\w+\/JS/, error: "BadRequestError" };

const CLIENTS: Record<string, Omit<PlatformClient, "command">> = {
  "aws-invoke": { ...AWS, urlEnds: INVOKE },
  "aws-converse": { ...AWS, urlEnds: [`${BEDROCK}/converse`, `${BEDROCK}/converse-stream`] },
  bedrock: { ...SDK, urlEnds: INVOKE },
  mantle: { ...SDK, urlEnds: ["/v1/messages", "/v1/messages"] },
  vertex: { ...SDK, platform: "vertex", urlEnds: [`${VERTEX}:rawPredict`, `${VERTEX}:streamRawPredict`] },
};

beforeAll(() => {
  execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: resolvePackageFile("test/platforms"), stdio: "pipe" });
});

describe.each(Object.keys(CLIENTS))("%s", (name) => {
  const command = [process.execPath, resolvePackageFile("test/platforms/agent.js"), name];
  testPlatformClient({ ...CLIENTS[name], command, habits: ["count"] });
});
