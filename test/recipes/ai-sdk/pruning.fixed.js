import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];
const clearing = {
  type: "clear_tool_uses_20250919",
  trigger: { type: "input_tokens", value: 100_000 },
  keep: { type: "tool_uses", value: 3 },
};

async function chat(text) {
  messages.push({ role: "user", content: text });
  // Version 7 has responseMessages. There, response.messages holds the last step only.
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
    providerOptions: { anthropic: { contextManagement: { edits: [clearing] } } },
  });
  messages.push(...responseMessages);
}
// #endregion

await converse(chat);
