import { createAgent, createMiddleware, trimMessages } from "langchain";
import { INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const trim = createMiddleware({
  name: "trim",
  wrapModelCall: async (request, handler) => {
    const limits = {
      maxTokens: 14,
      tokenCounter: (messages) => messages.length,
      strategy: "last",
      startOn: "human",
    };
    return handler({ ...request, messages: await trimMessages(request.messages, limits) });
  },
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [trim],
});

await talkTo(agent);
