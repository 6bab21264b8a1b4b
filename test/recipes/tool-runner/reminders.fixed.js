import { converse, INSTRUCTIONS, reminder } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

// #region shown
let messages = [];
const remind = () => ({ role: "system", clear_at: "next_user_message", content: reminder() });

async function chat(text) {
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages: [...messages, { role: "user", content: text }, remind()],
    betas: ["mid-conversation-system-clear-at-2026-08-21"],
  });
  for await (const reply of runner) {
    const results = await runner.generateToolResponse();
    if (results)
      runner.pushMessages({ role: "assistant", content: reply.content }, results, remind());
  }
  // The reminders stay in the history. The API hides each once the next user message arrives.
  messages = [...runner.params.messages];
}
// #endregion

await converse(chat);
