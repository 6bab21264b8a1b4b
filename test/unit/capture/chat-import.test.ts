import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { capture } from "@/lib/capture";
import { expectOutcome, GATEWAY_CASES } from "@/test/support/chat-gateway";
import { read } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";

const LOGGED_CASES = GATEWAY_CASES.filter((gatewayCase) => expectOutcome(gatewayCase).logged.length > 0);

test.each(LOGGED_CASES)("each line that the wrapper logs is imported, even as an upload of its own: $name", async ({ calls }) => {
  const file = scratch()("log.jsonl");
  const replies = calls.map(({ reply, status }) => Response.json(reply, { status }));
  const { fetch, flush } = capture({ file, fetch: async () => replies.shift(), onWarning: () => {} });
  for (const { path, body } of calls) {
    await fetch(`https://gateway.example${path}`, { method: "POST", body: JSON.stringify(body) });
    await flush();
  }
  const lines = readFileSync(file, "utf8").split("\n");
  for (const line of lines.filter((text) => text.includes('"request"')))
    expect((await read(Buffer.from(line))).requests).toMatchObject([{ format: "chat-shape" }]);
});
