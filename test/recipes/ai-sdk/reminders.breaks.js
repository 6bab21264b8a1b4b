import { generateText } from "ai";
import { converse, INSTRUCTIONS, reminder } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
    allowSystemInMessages: true,
    prepareStep: ({ messages }) => ({
      messages: [...messages, { role: "system", content: reminder() }],
    }),
  });
  messages.push(...responseMessages);
}

await converse(chat);
