import { once } from "node:events";
import { Agent, get } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "@/lib/cli/shared/http-server";

test("a kept-alive connection that is busy when the server stops gets its answer, and no other", async () => {
  const http = await listen("127.0.0.1", 0);
  onTestFinished(() => http.server.closeAllConnections());
  http.open((request, response) => request.url === "/held" || response.end("served"));
  const ask = async (path: string, agent: Agent) => text((await once(get(http.origin + path, { agent }), "response"))[0]);
  async function held() {
    const agent = new Agent({ keepAlive: true });
    const answer = ask("/held", agent);
    const [, response] = await once(http.server, "request");
    return { agent, answer, response };
  }

  const short = await held();
  const long = await held();
  const drained = http.drain(30_000);
  short.response.end("first");
  expect(await short.answer).toBe("first");
  await expect(ask("/", short.agent)).rejects.toThrow();
  long.response.end("second");
  expect(await long.answer).toBe("second");
  await drained;
});
