import { createAgent, HumanMessage } from "langchain";
import { converse, INSTRUCTIONS, openStore } from "../scenario.js";
import { checkpointer, config, model, tools } from "./setup.js";

const chatId = "chat";
const db = await openStore("profile jsonb");
const profile = { timezone: "Europe/Lisbon", plan: "team" };

async function chat(text) {
  const { rows } = await db.query("select profile from chats where id = $1", [chatId]);
  const known = JSON.stringify(rows[0].profile ?? profile);
  const agent = createAgent({
    model,
    systemPrompt: [INSTRUCTIONS, known].join("\n"),
    tools,
    checkpointer,
  });
  await agent.invoke({ messages: [new HumanMessage(text)] }, config);
  await db.query("update chats set profile = $2 where id = $1", [chatId, known]);
}

await converse(chat);
await db.close();
