import { createAgent, summarizationMiddleware } from "langchain";
import { INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [
    summarizationMiddleware({ model, trigger: { messages: 12 }, keep: { messages: 6 } }),
  ],
});

await talkTo(agent);
