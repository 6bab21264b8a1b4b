import { expect, onTestFinished, test } from "vitest";
import { loopback } from "@/test/support/loopback-api";
import { startServer } from "@/test/support/server";

test("a test alert goes to the address that it is given, and leaves the saved one as it is", async () => {
  const server = await startServer();
  const hook = await loopback((_, response) => response.end());
  onTestFinished(async () => {
    hook.close();
    await server.stop();
  });
  await server.request("/api/alerts", { method: "PUT", json: { url: `${hook.url}/saved` } });
  const send = async (json?: object) => (await server.request("/api/alerts/test", { method: "POST", json })).status;

  expect([await send({ url: `${hook.url}/edited`, format: "slack" }), await send(), await send({ url: "no address" })]).toEqual([
    204, 204, 400,
  ]);
  expect(hook.received.map(({ url, body }) => [url, Object.keys(JSON.parse(String(body)))[0]])).toEqual([
    ["/edited", "text"],
    ["/saved", "id"],
  ]);
});
