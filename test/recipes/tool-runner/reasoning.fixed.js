import { converse, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

// #region shown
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
  // Every block of every reply, also thinking with empty text and redacted_thinking.
  messages = [...runner.params.messages];
}
// #endregion

await converse(chat);
