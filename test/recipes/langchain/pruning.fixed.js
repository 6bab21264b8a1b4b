import { ChatAnthropic } from "@langchain/anthropic";
import { createAgent } from "langchain";
import { INSTRUCTIONS, MODEL } from "../scenario.js";
import { checkpointer, talkTo, tools } from "./setup.js";

// #region shown
const clearing = {
  type: "clear_tool_uses_20250919",
  trigger: { type: "input_tokens", value: 100_000 },
  keep: { type: "tool_uses", value: 3 },
};
const model = new ChatAnthropic({
  model: MODEL,
  betas: ["context-management-2025-06-27"],
  contextManagement: { edits: [clearing] },
});
const agent = createAgent({ model, systemPrompt: INSTRUCTIONS, tools, checkpointer });
// #endregion

await talkTo(agent);
