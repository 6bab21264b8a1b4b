import { converse, INSTRUCTIONS, retrieve } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

// #region shown
let messages = [];

async function chat(text) {
  // The context is part of the stored message, so every later request has it too.
  messages.push({ role: "user", content: `${await retrieve(text)}\n\n${text}` });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages,
  });
  await runner.runUntilDone();
  messages = [...runner.params.messages];
}
// #endregion

await converse(chat);
