import { converse, INSTRUCTIONS, openStore } from "../scenario.js";
import { client, settings, tools } from "./setup.js";

const chatId = "chat";
const db = await openStore("profile jsonb, messages jsonb default '[]'");
const profile = { timezone: "Europe/Lisbon", plan: "team" };

async function chat(text) {
  const { rows } = await db.query("select profile, messages from chats where id = $1", [chatId]);
  const system = `${INSTRUCTIONS}\n${JSON.stringify(rows[0].profile ?? profile)}`;
  const messages = [...rows[0].messages, { role: "user", content: text }];
  const runner = client.beta.messages.toolRunner({ ...settings, system, tools, messages });
  await runner.runUntilDone();
  const saved = JSON.stringify(runner.params.messages);
  await db.query("update chats set profile = $2, messages = $3 where id = $1", [
    chatId,
    JSON.stringify(profile),
    saved,
  ]);
}

await converse(chat);
await db.close();
