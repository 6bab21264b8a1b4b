import { createAgent, dynamicSystemPromptMiddleware } from "langchain";
import { currentState, INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [dynamicSystemPromptMiddleware(() => currentState())],
});

await talkTo(agent);
