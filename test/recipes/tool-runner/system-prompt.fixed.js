import { converse, currentState, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

// #region shown
let messages = [];

async function chat(text) {
  const sent = [...messages, { role: "user", content: text }];
  // What varies, such as the date or the mode, is said when it changes.
  const state = currentState();
  const said = messages.findLast(({ role }) => role === "system")?.content;
  if (state !== said) sent.push({ role: "system", content: state });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages: sent,
  });
  await runner.runUntilDone();
  messages = [...runner.params.messages];
}
// #endregion

await converse(chat);
