import { createAgent, HumanMessage } from "langchain";
import { converse, INSTRUCTIONS, openStore } from "../scenario.js";
import { checkpointer, config, model, tools } from "./setup.js";

const chatId = "chat";
const db = await openStore("prompt text");
const profile = { timezone: "Europe/Lisbon", plan: "team" };

// #region shown
// chats.prompt is a text column. It holds the string that was sent, not the object that it was made from.
async function chat(text) {
  const { rows } = await db.query("select prompt from chats where id = $1", [chatId]);
  const systemPrompt = rows[0].prompt ?? `${INSTRUCTIONS}\n${JSON.stringify(profile)}`;
  await db.query("update chats set prompt = $2 where id = $1", [chatId, systemPrompt]);
  const agent = createAgent({ model, systemPrompt, tools, checkpointer });
  await agent.invoke({ messages: [new HumanMessage(text)] }, config);
}
// #endregion

await converse(chat);
await db.close();
