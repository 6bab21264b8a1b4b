import { ChatAnthropic } from "@langchain/anthropic";
import { MemorySaver } from "@langchain/langgraph";
import { tool } from "langchain";
import { z } from "zod";
import { converse, MODEL, searchResult } from "../scenario.js";

export const model = new ChatAnthropic({ model: MODEL });
export const checkpointer = new MemorySaver();
export const tools = [
  tool(searchResult, {
    name: "search",
    description: "Searches the code.",
    schema: z.object({ query: z.string() }),
  }),
  tool(() => "Edited.", {
    name: "edit",
    description: "Edits a file.",
    schema: z.object({ path: z.string() }),
  }),
];
export const config = { configurable: { thread_id: "chat" } };

export const talkTo = (agent) =>
  converse((text) => agent.invoke({ messages: [{ role: "user", content: text }] }, config));
