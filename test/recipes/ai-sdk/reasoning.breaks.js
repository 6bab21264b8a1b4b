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
    messages: pruneMessages({ messages, reasoning: "all" }),
    stopWhen,
  });
  messages.push(...responseMessages);
}

await converse(chat);
