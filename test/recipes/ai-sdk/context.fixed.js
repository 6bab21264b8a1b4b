import { generateText } from "ai";
import { converse, INSTRUCTIONS, retrieve } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];

async function chat(text) {
  // The context is part of the stored message, so every later request has it too.
  messages.push({ role: "user", content: `${await retrieve(text)}\n\n${text}` });
  const { response } = await generateText({ model, system: INSTRUCTIONS, tools, messages, stopWhen });
  messages.push(...response.messages);
}
// #endregion

await converse(chat);
