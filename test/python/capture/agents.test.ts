import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { scratch } from "@/test/support/scratch";
import { runCommand, startServer } from "@/test/support/server";

/** Captured agents on real clients run under `prefixscope test`, whose own log of the same calls is the reference. */

const AWS_KEYS = { AWS_ACCESS_KEY_ID: "AKIDEXAMPLE", AWS_SECRET_ACCESS_KEY: "dummy-secret", AWS_SESSION_TOKEN: "dummy-token" };

function runAgent(environment: "current" | "older", agentArguments: string[], options: string[] = []) {
  const agent = [findPython(environment), resolvePackageFile("test/python/capture/captured_agent.py"), ...agentArguments];
  const env = { ...OFFLINE_ENV, ...AWS_KEYS, PYTHONPATH: resolvePackageFile("lib/python") };
  return runCommand(["test", ...options, "--", ...agent], env);
}

async function check(file: string) {
  const { status, problems, doubts, requests, findings } = JSON.parse(
    (await runCommand(["check", "--json", "--blocks", file])).stdout,
  );
  return {
    status,
    problems,
    doubts,
    requests: requests.map(({ model, blocks }) => ({ model, blocks })),
    findings: findings.map(({ cause, path, blocksLost }) => ({ cause, path, blocksLost })),
  };
}

test.each([
  ["sdk", "current", "Anthropic/Python 1."],
  ["sdk", "older", "Anthropic/Python 0."],
  ["bedrock", "current", "AnthropicBedrock/Python"],
  ["vertex", "current", "AnthropicVertex/Python"],
  ["litellm", "current", "litellm/"],
  ["boto3", "older", "Boto3/"],
] as const)("the log of %s on the %s Python gets the simulator's verdicts", async (client, environment, userAgent) => {
  for (const breaks of [false, true]) {
    const path = scratch();
    const options = JSON.stringify({ file: path("captured.jsonl"), tags: ["ci"], service: "shop", release: "1.2" });
    const run = await runAgent(environment, [client, options, ...(breaks ? ["edit"] : [])], ["--out", path("simulator.jsonl")]);
    expect(run.code, run.stdout + run.stderr).toBe(breaks ? 1 : 0);

    const captured = await check(path("captured.jsonl"));
    expect(captured).toEqual(await check(path("simulator.jsonl")));
    if (breaks) expect(captured.findings).toContainEqual(expect.objectContaining({ cause: "system_changed" }));
    else expect(captured).toMatchObject({ status: "healthy", requests: [{}, {}, {}, {}] });
    expect(readFileSync(path("captured.jsonl"), "utf8")).toContain(`"user-agent":"${userAgent}`);
  }
});

test("the log shows the edits that LiteLLM's `completion` makes by itself, as the simulator's does", async () => {
  const path = scratch();
  const options = JSON.stringify({ file: path("captured.jsonl") });
  await runAgent("current", ["litellm-completion", options], ["--out", path("simulator.jsonl")]);
  const captured = await check(path("captured.jsonl"));
  expect(captured).toEqual(await check(path("simulator.jsonl")));
  expect(captured.findings).toContainEqual(expect.objectContaining({ cause: "thinking_stripped" }));
});

test("calls of the SDK, LiteLLM and boto3 reach a dashboard without a flush, and the file adds nothing to them", async () => {
  const server = await startServer();
  onTestFinished(async () => void (await server.stop()));
  const file = scratch()("captured.jsonl");
  const agents = [["sdk"], ["litellm"], ["boto3", "edit"]];
  for (const [client, ...rest] of agents) {
    const options = { file, url: server.url, tags: [client], session: client, service: "shop", release: "1.2" };
    const { stderr } = await runAgent("current", [client, JSON.stringify(options), ...rest]);
    expect(stderr).not.toContain("prefixscope_capture:");
  }

  async function listSessions() {
    const { sessions } = (await server.request("/api/sessions")).body;
    return Object.fromEntries(sessions.map(({ tags, status }) => [tags.join(), status]));
  }
  await expect.poll(listSessions, { timeout: 30_000 }).toEqual({ sdk: "healthy", litellm: "healthy", boto3: "broken" });
  expect((await server.upload(readFileSync(file))).body).toMatchObject({ requests: 0, duplicates: 11, problems: [] });
}, 180_000);
