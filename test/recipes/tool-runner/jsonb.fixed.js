import { converse, INSTRUCTIONS, openStore } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

const chatId = "chat";
const db = await openStore("prompt text, messages json default '[]'");
const profile = { timezone: "Europe/Lisbon", plan: "team" };

// #region shown
// chats.prompt is a text column. It holds the string that was sent, not the object that it was made from.
async function chat(text) {
  const { rows } = await db.query("select prompt, messages from chats where id = $1", [chatId]);
  const system = rows[0].prompt ?? `${INSTRUCTIONS}\n${JSON.stringify(profile)}`;
  const messages = [...rows[0].messages, { role: "user", content: text }];
  const runner = client.beta.messages.toolRunner({ ...settings, system, tools, messages });
  await runner.runUntilDone();
  const saved = JSON.stringify(runner.params.messages);
  await db.query("update chats set prompt = $2, messages = $3 where id = $1", [
    chatId,
    system,
    saved,
  ]);
}
// #endregion

await converse(chat);
await db.close();
