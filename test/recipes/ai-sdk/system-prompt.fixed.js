import { generateText } from "ai";
import { converse, currentState, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
let messages = [];

async function chat(text) {
  const sent = [...messages, { role: "user", content: text }];
  // What varies, such as the date or the mode, is said when it changes.
  const state = currentState();
  const said = messages.findLast(({ role }) => role === "system")?.content;
  if (state !== said) sent.push({ role: "system", content: state });
  // Version 7 has responseMessages. There, response.messages holds the last step only.
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages: sent,
    stopWhen,
    allowSystemInMessages: true,
  });
  messages = [...sent, ...responseMessages];
}
// #endregion

await converse(chat);
