import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];

async function chat(text) {
  messages.push({ role: "user", content: text });
  // Version 7 has responseMessages. There, response.messages holds the last step only.
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
  });
  // Every part, with its providerOptions: the signature is in there, also where the text is empty.
  messages.push(...responseMessages);
}
// #endregion

await converse(chat);
