import { converse, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

let messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages,
  });
  await runner.runUntilDone();
  messages = runner.params.messages.map(({ role, content }) => ({
    role,
    content:
      role === "assistant"
        ? content.filter(({ type }) => type === "text" || type === "tool_use")
        : content,
  }));
}

await converse(chat);
