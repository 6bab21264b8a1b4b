import { converse, INSTRUCTIONS, reminder } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

let messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  messages.push({ role: "system", content: reminder() });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages,
  });
  await runner.runUntilDone();
  messages = runner.params.messages.filter(({ role }) => role !== "system");
}

await converse(chat);
