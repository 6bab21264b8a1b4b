import { generateText } from "ai";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
const messages = [];
const compaction = {
  type: "compact_20260112",
  trigger: { type: "input_tokens", value: 100_000 },
  instructions: "Summarise the work so far. Keep decisions, open tasks and file paths.",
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
    providerOptions: { anthropic: { contextManagement: { edits: [compaction] } } },
  });
  messages.push(...responseMessages);
}
// #endregion

await converse(chat);
