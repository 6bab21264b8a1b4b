import { generateText } from "ai";
import { converse, INSTRUCTIONS, retrieve } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];

async function chat(text) {
  // The context is part of the stored message, so every later request has it too.
  messages.push({ role: "user", content: `${await retrieve(text)}\n\n${text}` });
  // Version 7 has responseMessages. There, response.messages holds the last step only.
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
  });
  messages.push(...responseMessages);
}
// #endregion

await converse(chat);
