import { ClearToolUsesEdit, contextEditingMiddleware, createAgent } from "langchain";
import { INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [
    contextEditingMiddleware({
      edits: [new ClearToolUsesEdit({ trigger: { tokens: 50_000 }, keep: { messages: 2 } })],
    }),
  ],
});

await talkTo(agent);
