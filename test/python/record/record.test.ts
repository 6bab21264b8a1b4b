import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { runRecord, startUpstream } from "@/test/support/recorded-command";

async function recordAgent(client: string, env: Record<string, string>, python = findPython()) {
  const command = [python, resolvePackageFile("test/python/record/agent.py"), client];
  const { code, stdout, stderr } = await runRecord(["--json", "--", ...command], { ...OFFLINE_ENV, ...env });
  const report = JSON.parse(stdout);
  expect(report.record.command.exitCode, stderr).toBe(0);
  expect({ code, ...report }).toMatchObject({ code: 1, requests: [{}, {}], findings: [{ cause: "system_changed" }] });
}

test.each(["current", "older"] as const)("the %s SDK is recorded, though a company's proxy is set", async (environment) => {
  const [api, proxy] = [await startUpstream(), await startUpstream((_request, response) => response.writeHead(403).end())];
  await recordAgent("sdk", { ANTHROPIC_BASE_URL: `${api.url}/team/`, HTTP_PROXY: proxy.url }, findPython(environment));
  expect(api.received.map(({ url }) => url)).toEqual(["/team/v1/messages", "/team/v1/messages"]);
  expect(proxy.received).toEqual([]);
});

test.each(["/claude", "/claude/v1/messages"])("LiteLLM keeps the address of its own variable, ending in %s", async (path) => {
  const [gateway, other] = [await startUpstream(), await startUpstream()];
  await recordAgent("litellm", { ANTHROPIC_API_BASE: gateway.url + path, ANTHROPIC_BASE_URL: other.url });
  expect(gateway.received.map(({ url }) => url)).toEqual(["/claude/v1/messages", "/claude/v1/messages"]);
  expect(other.received).toEqual([]);
});

test("boto3 with a Bedrock API key is recorded, and its calls do not go to the Claude API's upstream", async () => {
  const api = await startUpstream();
  const bedrock = await startUpstream(async (_request, response, body) => {
    const sent = { ...JSON.parse(String(body)), model: "claude-fable-5-1" };
    const reply = await fetch(api.url, { method: "POST", body: JSON.stringify(sent) });
    response.writeHead(reply.status, { "content-type": "application/json" }).end(await reply.text());
  });
  const other = await startUpstream();
  await recordAgent("boto3", {
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: bedrock.url,
    AWS_BEARER_TOKEN_BEDROCK: "dummy-bedrock-key",
    ANTHROPIC_BASE_URL: other.url,
  });
  const call = { url: "/model/us.anthropic.claude-fable-5-1/invoke", headers: { authorization: "Bearer dummy-bedrock-key" } };
  expect(bedrock.received).toMatchObject([call, call]);
  expect(other.received).toEqual([]);
});
