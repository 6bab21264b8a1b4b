import { once } from "node:events";
import { type ClientRequest, request } from "node:http";
import { gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { agentLog } from "@/test/support/agent-log";
import { scratch } from "@/test/support/scratch";
import { runCommand, spawnCommand, startServer, type TestServer } from "@/test/support/server";
import { slowUpload } from "@/test/support/stored";

const SOON = { timeout: 50_000 };

async function started() {
  const server = await startServer();
  const open: ClientRequest[] = [];
  onTestFinished(async () => {
    for (const sending of open) sending.destroy();
    await server.stop();
  });
  return { server, open };
}

/** Starts a staged upload and leaves it unfinished. Resolves once its thread has read the first bytes. */
async function stallStaged(server: TestServer, name: string) {
  const { sending, bytesRead } = slowUpload(server, name);
  sending.write(agentLog({ name, turns: 2 }));
  await expect.poll(bytesRead, SOON).toBeGreaterThan(0);
  return sending;
}

function stallSmall(server: TestServer, path: string) {
  const sending = request(server.url + path, { method: "POST", headers: { "content-type": "application/json" } });
  sending.on("error", () => {}).write('{"resourceSpans":');
  return sending;
}

test("twenty stalled uploads of each kind hold up nobody", async () => {
  const { server, open } = await started();
  for (let n = 0; n < 20; n++) open.push(stallSmall(server, "/api/imports"), stallSmall(server, "/v1/traces"));
  open.push(...(await Promise.all(Array.from({ length: 20 }, (_, n) => stallStaged(server, `stalled-${n}`)))));

  expect((await server.upload(agentLog({ name: "small", turns: 3 }))).body.requests).toBe(3);
  expect((await server.upload(gzipSync(agentLog({ name: "packed", turns: 3 })))).body.requests).toBe(3);
  expect((await server.request("/v1/traces", { method: "POST", json: {} })).status).toBe(200);

  const [response] = await once(open.at(-1).end(), "response");
  expect(response.statusCode).toBe(201);
}, 120_000);

describe("with a limit of one staged upload", () => {
  let server: TestServer;
  let open: ClientRequest[];
  beforeAll(async () => {
    server = await startServer({ env: { PREFIXSCOPE_MAX_UPLOADS: "1" } });
  });
  beforeEach(() => {
    open = [];
  });
  afterEach(() => {
    for (const sending of open) sending.destroy();
  });
  afterAll(() => server.stop());

  test("past the limit a large upload gets 503 with Retry-After, a small one passes, and the command waits its turn", async () => {
    open.push(await stallStaged(server, "only"));
    const packed = gzipSync(agentLog({ name: "packed", turns: 3 }));
    const { status, headers, body } = await server.upload(packed);
    expect([status, headers.get("retry-after"), body.error.code]).toEqual([503, "1", "busy"]);
    expect((await server.upload(agentLog({ name: "small", turns: 3 }))).status).toBe(201);
    // An upload of few bytes but many records is staged too, or parsing it would hold up live calls.
    expect((await server.upload("{}".repeat(20_000))).body.error.code).toBe("busy");

    const { printed, ended } = spawnCommand(["upload", "--url", server.url, scratch({ "log.gz": packed })("log.gz")]);
    await expect.poll(() => printed.stderr, SOON).toContain("Trying again in 1 second");
    open[0].destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining("3 new requests") });
  });

  test("past eight times that, small uploads and spans are refused too, until some end", async () => {
    // An upload is refused if it arrives while the probe below holds the last slot. It then tries again.
    function holdSlot(slot: number) {
      open[slot] = stallSmall(server, slot % 2 ? "/api/imports" : "/v1/traces").once("response", () => {
        open[slot].destroy();
        holdSlot(slot);
      });
    }
    for (let slot = 0; slot < 8; slot++) holdSlot(slot);
    const spans = () => server.request("/v1/traces", { method: "POST", json: {} });
    await expect.poll(async () => (await spans()).headers.get("retry-after"), SOON).toBe("1");
    expect((await server.upload(agentLog({ name: "small", turns: 3 }))).status).toBe(503);
    open[0].destroy();
    await expect.poll(async () => (await spans()).status, SOON).toBe(200);
  });
});

test("a limit that is no number stops the start", async () => {
  const { code, stderr } = await runCommand(["serve", "--port", "0"], { PREFIXSCOPE_MAX_UPLOADS: "many" });
  expect([code, stderr]).toEqual([2, expect.stringContaining("PREFIXSCOPE_MAX_UPLOADS must be")]);
});
