import { allowedTools, converse, INSTRUCTIONS } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

// #region shown
let messages = [];
let offered = tools.map(({ name }) => name); // Store it with the messages.

async function chat(text) {
  messages.push({ role: "user", content: text });
  const runner = client.beta.messages.toolRunner({
    ...settings,
    system: INSTRUCTIONS,
    tools,
    messages,
    betas: ["inline-tools-2026-09-15"],
  });
  const allowed = allowedTools();
  for (const tool of tools) {
    if (offered.includes(tool.name) && !allowed.includes(tool.name)) runner.removeTools(tool);
    if (!offered.includes(tool.name) && allowed.includes(tool.name)) runner.addTools(tool);
  }
  await runner.runUntilDone();
  messages = [...runner.params.messages];
  offered = allowed;
}
// #endregion

await converse(chat);
