import { createAgent, createMiddleware, SystemMessage } from "langchain";
import { INSTRUCTIONS, reminder } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const remind = createMiddleware({
  name: "remind",
  wrapModelCall: (request, handler) =>
    handler({ ...request, messages: [...request.messages, new SystemMessage(reminder())] }),
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [remind],
});

await talkTo(agent);
