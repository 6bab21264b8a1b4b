import { converse, currentState, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

let messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: `${INSTRUCTIONS}\n${currentState()}`,
    tools,
    messages,
  });
  await runner.runUntilDone();
  messages = [...runner.params.messages];
}

await converse(chat);
