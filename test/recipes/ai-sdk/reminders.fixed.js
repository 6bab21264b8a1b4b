import { generateText } from "ai";
import { converse, INSTRUCTIONS, reminder } from "../scenario.js";
import { model, tools } from "./setup.js";

// #region shown
const messages = [];
const forOneTurn = { anthropic: { clearAt: "next_user_message" } };

async function chat(text) {
  messages.push({ role: "user", content: text });
  // One step for each call, so that every reminder is stored where it was sent.
  for (let step = 0; step < 20; step++) {
    const reminded = { role: "system", content: reminder(), providerOptions: forOneTurn };
    const { response, finishReason } = await generateText({
      model,
      system: INSTRUCTIONS,
      tools,
      messages: [...messages, reminded],
      allowSystemInMessages: true,
    });
    messages.push(reminded, ...response.messages);
    if (finishReason !== "tool-calls") break;
  }
}
// #endregion

await converse(chat);
