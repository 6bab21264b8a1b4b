import {
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
} from "@langchain/core/messages";
import { createAgent, HumanMessage } from "langchain";
import { converse, INSTRUCTIONS } from "../scenario.js";
import { model, tools } from "./setup.js";

// #region shown
const agent = createAgent({ model, systemPrompt: INSTRUCTIONS, tools });
let saved = "[]";

async function chat(text) {
  const history = mapStoredMessagesToChatMessages(JSON.parse(saved));
  const { messages } = await agent.invoke({ messages: [...history, new HumanMessage(text)] });
  // Whole messages: the thinking is in `content`, and `text` leaves it out.
  saved = JSON.stringify(mapChatMessagesToStoredMessages(messages));
}
// #endregion

await converse(chat);
