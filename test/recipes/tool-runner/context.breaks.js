import { converse, INSTRUCTIONS, retrieve } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

const messages = [];

async function chat(text) {
  const sent = [...messages, { role: "user", content: `${await retrieve(text)}\n\n${text}` }];
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages: sent,
  });
  await runner.runUntilDone();
  messages.push({ role: "user", content: text }, ...runner.params.messages.slice(sent.length));
}

await converse(chat);
