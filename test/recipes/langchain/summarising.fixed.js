import { ChatAnthropic } from "@langchain/anthropic";
import { createAgent } from "langchain";
import { INSTRUCTIONS, MODEL } from "../scenario.js";
import { checkpointer, talkTo, tools } from "./setup.js";

// #region shown
const compaction = {
  type: "compact_20260112",
  trigger: { type: "input_tokens", value: 100_000 },
  instructions: "Summarise the work so far. Keep decisions, open tasks and file paths.",
};
const model = new ChatAnthropic({ model: MODEL, contextManagement: { edits: [compaction] } });
const agent = createAgent({ model, systemPrompt: INSTRUCTIONS, tools, checkpointer });
// #endregion

await talkTo(agent);
