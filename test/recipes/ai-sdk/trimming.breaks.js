import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const questions = messages.filter(({ role }) => role === "user");
  if (questions.length > 2) messages.splice(0, messages.indexOf(questions.at(-2)));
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
