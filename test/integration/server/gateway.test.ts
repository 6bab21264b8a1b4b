import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ADAPTIVE, Agent } from "@/test/support/conversation";
import { bothSides, stamp } from "@/test/support/gateway";
import { jsonLines } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";

const sides = bothSides(new Agent({ thinking: ADAPTIVE }).turns(3), (body, n) => n > 0 && stamp(body, n));

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

test.each([
  ["client", "upstream"],
  ["upstream", "client"],
])("the %s's log and then the %s's are one session, in which the edit is the gateway's", async (first, second) => {
  expect((await server.upload(jsonLines(sides[first]))).body).toMatchObject({ requests: 3, duplicates: 0 });
  const { body } = await server.upload(jsonLines(sides[second]));
  expect(body).toMatchObject({ requests: 0, duplicates: 3 });
  expect((await server.request("/api/sessions")).body.total).toBe(1);

  const path = `/api/sessions/${body.sessions[0].id}`;
  onTestFinished(async () => void (await server.request(path, { method: "DELETE" })));
  const findings = [{ kind: "added", madeBy: "gateway" }, { kind: "counter", madeBy: "gateway" }, { cause: "gateway_changed" }];
  expect((await server.request(path)).body).toMatchObject({ findings, requests: { length: 3 }, cost: { outputTokens: 3000 } });

  const shown = async (level: string) => {
    const { token } = (await server.request(`${path}/shares`, { method: "POST", json: { level } })).body;
    const q = JSON.stringify({ kind: "request", requestIndex: 1 });
    return (await server.request(`/api/shared/${token}/query?${new URLSearchParams({ q })}`)).text;
  };
  expect(await shown("full")).toContain("through the gateway.");
  expect(await shown("structure")).not.toContain("through the gateway.");
});
