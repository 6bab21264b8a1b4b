import { generateText } from "ai";
import { converse, INSTRUCTIONS, openStore } from "../scenario.js";
import { model, stopWhen, tools } from "./setup.js";

const chatId = "chat";
const db = await openStore("messages jsonb default '[]'");

async function chat(text) {
  const { rows } = await db.query("select messages from chats where id = $1", [chatId]);
  const messages = [...rows[0].messages, { role: "user", content: text }];
  const { response, responseMessages = response.messages } = await generateText({
    model,
    system: INSTRUCTIONS,
    tools,
    messages,
    stopWhen,
  });
  const saved = JSON.stringify([...messages, ...responseMessages]);
  await db.query("update chats set messages = $2 where id = $1", [chatId, saved]);
}

await converse(chat);
await db.close();
