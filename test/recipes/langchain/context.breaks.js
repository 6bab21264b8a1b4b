import { createAgent, createMiddleware, HumanMessage } from "langchain";
import { INSTRUCTIONS, retrieve } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

const addContext = createMiddleware({
  name: "addContext",
  wrapModelCall: async (request, handler) => {
    const asked = request.messages.findLastIndex(HumanMessage.isInstance);
    const { text } = request.messages[asked];
    return handler({
      ...request,
      messages: request.messages.with(
        asked,
        new HumanMessage(`${await retrieve(text)}\n\n${text}`),
      ),
    });
  },
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [addContext],
});

await talkTo(agent);
