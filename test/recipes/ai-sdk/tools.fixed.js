import { generateText } from "ai";
import { allowedTools, converse, INSTRUCTIONS } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

// #region shown
let messages = [];
let offered = Object.keys(tools); // Store it with the messages.

async function chat(text) {
  const sent = [...messages, { role: "user", content: text }];
  const allowed = allowedTools();
  const toolChanges = Object.keys(tools)
    .filter((name) => allowed.includes(name) !== offered.includes(name))
    .map((toolName) => ({
      type: allowed.includes(toolName) ? "tool_addition" : "tool_removal",
      toolName,
    }));
  if (toolChanges.length > 0)
    sent.push({ role: "system", content: "", providerOptions: { anthropic: { toolChanges } } });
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
  offered = allowed;
}
// #endregion

await converse(chat);
