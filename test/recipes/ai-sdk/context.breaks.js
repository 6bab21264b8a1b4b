import { generateText } from "ai";
import { converse, INSTRUCTIONS, retrieve } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const [asked, context] = [messages.length - 1, await retrieve(text)];
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
    prepareStep: ({ messages }) => ({
      messages: messages.with(asked, { role: "user", content: `${context}\n\n${text}` }),
    }),
  });
  messages.push(...responseMessages);
}

await converse(chat);
