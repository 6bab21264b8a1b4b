import { generateText, pruneMessages } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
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
    prepareStep: ({ messages }) => ({
      messages: pruneMessages({ messages, toolCalls: "before-last-4-messages" }),
    }),
  });
  messages.push(...responseMessages);
}

await converse(chat);
