import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const questions = messages.filter(({ role }) => role === "user");
  if (questions.length > 2) {
    const old = messages.splice(0, messages.indexOf(questions.at(-2)));
    const summary = await generateText({
      model,
      prompt: `Summarise this:\n${JSON.stringify(old)}`,
    });
    messages.unshift({
      role: "user",
      content: `Summary of the conversation so far: ${summary.text.slice(-500)}`,
    });
  }
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
  });
  messages.push(...responseMessages);
}

await converse(chat);
