import {
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
} from "@langchain/core/messages";
import { createAgent, HumanMessage } from "langchain";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, tools } from "./setup.js";

const agent = createAgent({ model, systemPrompt: INSTRUCTIONS, tools });
let saved = "[]";

async function chat(text) {
  const history = mapStoredMessagesToChatMessages(JSON.parse(saved));
  const { messages } = await agent.invoke({ messages: [...history, new HumanMessage(text)] });
  const stored = mapChatMessagesToStoredMessages(messages);
  saved = JSON.stringify(
    stored.map(({ type, data }, at) => ({ type, data: { ...data, content: messages[at].text } })),
  );
}

await converse(chat);
