import { createAgent, createMiddleware } from "langchain";
import { allowedTools, INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const selectTools = createMiddleware({
  name: "selectTools",
  wrapModelCall: (request, handler) =>
    handler({ ...request, tools: tools.filter(({ name }) => allowedTools().includes(name)) }),
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [selectTools],
});

await talkTo(agent);
