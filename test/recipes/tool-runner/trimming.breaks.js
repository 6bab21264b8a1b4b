import { converse, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

let messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const questions = messages.filter(({ content }) => typeof content === "string");
  if (questions.length > 2) messages.splice(0, messages.indexOf(questions.at(-2)));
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
