import { createHmac } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { createMigratedDatabase, POSTGRES_URL } from "@/test/support/database";
import { loopback } from "@/test/support/loopback-api";
import { sampleLog } from "@/test/support/sample-logs";
import { runCommand, startServer } from "@/test/support/server";
import { clockStamp, singleCalls } from "@/test/support/single-calls";
import { query } from "@/test/support/stored";

const SOON = { timeout: 30_000 };
const broken = (name: string) => agentLog({ name: `PRIVATE ${name}`, turns: 3, body: datedPrompt([2]) });

async function setUp(settings: object, statuses: number[] = []) {
  const database = await createMigratedDatabase();
  const hook = await loopback((_, response) => response.writeHead(statuses.shift() ?? 200).end());
  const servers = [];
  const start = async () => {
    servers.push(await startServer({ database, env: { PREFIXSCOPE_METRICS_TOKEN: "scraper" } }));
    return servers.at(-1);
  };
  onTestFinished(async () => {
    for (const server of servers) await server.stop();
    hook.close();
    await database.remove();
  });
  const server = await start();
  const { secret } = (await server.request("/api/alerts", { method: "PUT", json: { url: hook.url, ...settings } })).body.webhook;
  return { database, server, start, secret, hook, payloads: () => hook.received.map(({ body }) => JSON.parse(String(body))) };
}

test("a new cause and a passed threshold are each told once, signed, with a link and no log text", async () => {
  const { server, start, secret, hook, payloads } = await setUp({ brokenThreshold: 2 });
  const second = POSTGRES_URL ? await start() : server;
  const { url } = (await server.upload(broken("one"), "PRIVATE.jsonl")).body.sessions[0];
  await expect.poll(payloads, SOON).toMatchObject([{ type: "new_cause", url: expect.stringContaining(url) }]);
  await second.upload(broken("two") + broken("three"));
  await expect.poll(() => payloads().map(({ type }) => type), SOON).toEqual(["new_cause", "broken_sessions"]);
  await expect
    .poll(async () => (await server.request("/api/alerts")).body.recent.map(({ state }) => state))
    .toEqual(["delivered", "delivered"]);

  for (const { headers, body } of hook.received) {
    const hmac = createHmac("sha256", Buffer.from(secret.slice("whsec_".length), "base64"));
    const signature = hmac.update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`).digest("base64");
    expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
    expect(String(body)).not.toMatch(/PRIVATE|Today is/);
  }

  const metrics = (token: string) => server.request("/api/metrics", { headers: { authorization: `Bearer ${token}` } });
  expect((await metrics("wrong")).status).toBe(401);
  const { text } = await metrics("scraper");
  expect(text).toContain('prefixscope_sessions{status="broken"} 3\n');
  expect(text).toContain('prefixscope_blocks_lost{cause="system_changed",severity="break"} 3\n');
});

test("a fault that only costs money sends no alert", async () => {
  const { server } = await setUp({ brokenThreshold: 1 });
  await server.upload(singleCalls({ name: "clock", calls: 4, secondsApart: 20, stamp: clockStamp }).join(""));
  expect((await server.request("/api/overview")).body.causes).toMatchObject([{ cause: "cache_prefix_varies" }]);
  // Saving the settings looks for alerts at once.
  const { webhook } = (await server.request("/api/alerts")).body;
  expect((await server.request("/api/alerts", { method: "PUT", json: webhook })).body.recent).toEqual([]);
});

test("the samples send no alert and use none up", async () => {
  const { server, payloads } = await setUp({ brokenThreshold: 1 });
  await server.request("/api/samples", { method: "POST" });
  // Saving the settings looks for alerts at once.
  const { webhook } = (await server.request("/api/alerts")).body;
  expect((await server.request("/api/alerts", { method: "PUT", json: webhook })).body.recent).toEqual([]);

  const { url } = (await server.upload(sampleLog("clock", { id: "real" }))).body.sessions[0];
  await expect
    .poll(() => Object.fromEntries(payloads().map(({ type, url }) => [type, url])), SOON)
    .toEqual({
      new_cause: `${url}?cause=system_changed&kind=clock`,
      broken_sessions: `${server.url}/?status=broken&samples=hide`,
    });
});

test("a cause that was a risk is told once more when it breaks, with a link to where it did", async () => {
  const { server, payloads } = await setUp({});
  const atRisk = (name: string) => agentLog({ name, turns: 3, model: "claude-opus-5", body: datedPrompt([2]) });
  await server.upload(atRisk("early"));
  await expect.poll(payloads, SOON).toMatchObject([{ message: "New cause (risk): The date in the system prompt changed." }]);
  const { url } = (await server.upload(broken("one") + atRisk("late"))).body.sessions[0];
  await expect
    .poll(() => payloads()[1], SOON)
    .toMatchObject({
      message: "A known cause now breaks: The date in the system prompt changed.",
      url: `${url}?cause=system_changed&kind=date`,
      data: { severity: "break", seenBefore: true },
    });

  await server.upload(broken("two") + atRisk("later"));
  const { webhook } = (await server.request("/api/alerts")).body;
  expect((await server.request("/api/alerts", { method: "PUT", json: webhook })).body.recent).toHaveLength(2);
});

test("two kinds of one cause in a session each get a link of their own", async () => {
  const { server, payloads } = await setUp({});
  const clock = (turn: number) => ({ system: `Fix the bug. It is 09:1${turn}.` });
  const agents = [datedPrompt([2]), clock].map((body, n) => agentLog({ name: `agent ${n}`, turns: 3, session: "one", body }));
  const { url } = (await server.upload(agents.join(""))).body.sessions[0];
  await expect
    .poll(() => Object.fromEntries(payloads().map(({ data, url }) => [data.label, url])), SOON)
    .toEqual({
      "The date in the system prompt changed": `${url}?cause=system_changed&kind=date`,
      "The time in the system prompt changed": `${url}?cause=system_changed&kind=clock`,
    });
});

test("a failed alert is sent again from the table, after a restart too, under the same id", async () => {
  const { database, server, start, hook } = await setUp({}, [500]);
  await server.upload(broken("one"));
  await expect
    .poll(async () => (await server.request("/api/alerts")).body.recent, SOON)
    .toMatchObject([{ state: "pending", lastFailure: "The webhook answered 500." }]);
  await server.stop();
  await query(database, "update alerts set next_attempt_at = now()");
  await start();
  await expect.poll(() => hook.received, SOON).toHaveLength(2);
  expect(hook.received[1].headers["webhook-id"]).toBe(hook.received[0].headers["webhook-id"]);
});

test("the test button sends Slack's format, and tells of a failure", async () => {
  const { server, payloads } = await setUp({ format: "slack" }, [200, 302]);
  const press = () => server.request("/api/alerts/test", { method: "POST" });
  expect((await press()).status).toBe(204);
  expect(payloads()).toEqual([{ text: expect.stringContaining(`<${server.url}/|`) }]);
  expect(await press()).toMatchObject({ status: 502, body: { error: { message: "The webhook answered 302." } } });
});

test("a run of `prefixscope test` uses up no alert and counts in no real figure", async () => {
  const { server, payloads } = await setUp({ brokenThreshold: 2 });
  const agent = [process.execPath, resolvePackageFile("test/support/sdk-agent.js"), "edit"];
  await runCommand(["test", "--url", server.url, "--", ...agent]);
  const [run] = (await server.request("/api/sessions")).body.sessions;
  expect(run).toMatchObject({ status: "broken", synthetic: true });
  const [{ fingerprint }] = (await server.request("/api/overview?samples=only")).body.causes;

  const body = (turn: number) => ({ system: `Fix the bug. This is step ${turn}.` });
  const [real] = (await server.upload(agentLog({ name: "real", turns: 3, body }))).body.sessions;
  await expect.poll(payloads, SOON).toMatchObject([{ type: "new_cause", url: expect.stringContaining(real.url) }]);
  expect((await server.request("/api/overview")).body).toMatchObject({ totals: { sessions: 1 }, causes: [{ fingerprint }] });
  const metrics = await server.request("/api/metrics", { headers: { authorization: "Bearer scraper" } });
  expect(metrics.text).toContain('prefixscope_sessions{status="broken"} 1\n');
});
