import { converse, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

let messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  for (const block of messages.slice(0, -4).flatMap(({ content }) => content))
    if (block.type === "tool_result") block.content = "[cleared]";
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages,
  });
  await runner.runUntilDone();
  messages = [...runner.params.messages];
}

await converse(chat);
