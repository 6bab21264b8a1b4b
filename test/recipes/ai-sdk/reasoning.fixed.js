import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  const { response } = await generateText({ model, system: INSTRUCTIONS, tools, messages, stopWhen });
  // Every part, with its providerOptions: the signature is in there, also where the text is empty.
  messages.push(...response.messages);
}
// #endregion

await converse(chat);
