import Anthropic from "@anthropic-ai/sdk";
import { expect, onTestFinished, test } from "vitest";
import { capture } from "@/lib/capture";
import { loopback, messagesApi } from "@/test/support/loopback-api";
import { startServer } from "@/test/support/server";

test("wrapped calls become one tagged session, which the server judges", async () => {
  const [server, api] = await Promise.all([startServer(), loopback(messagesApi())]);
  onTestFinished(async () => {
    api.close();
    await server.stop();
  });
  const { fetch, flush } = capture({ url: server.url, tags: ["production"], session: "chat-7" });
  const client = new Anthropic({ baseURL: api.url, apiKey: "dummy", authToken: null, fetch });
  for (const opening of ["One.", "Two."]) {
    const messages = [];
    for (const content of [opening, "More.", "Again."]) {
      messages.push({ role: "user", content });
      const reply = await client.messages.stream({ model: "claude-fable-5-1", max_tokens: 100, messages }).finalMessage();
      messages.push({ role: "assistant", content: reply.content });
    }
  }
  expect(await flush(50_000)).toEqual({ dropped: 0, waiting: 0 });
  await expect
    .poll(async () => (await server.request("/api/sessions")).body.sessions, { timeout: 20_000 })
    .toMatchObject([{ tags: ["production"], status: "healthy", conversations: 2, turns: 6 }]);
});
