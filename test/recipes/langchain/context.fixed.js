import { createAgent, createMiddleware, HumanMessage } from "langchain";
import { INSTRUCTIONS, retrieve } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

// #region shown
const addContext = createMiddleware({
  name: "addContext",
  // It runs once for each question. A message with the same id replaces the stored one, before the model has seen it.
  beforeAgent: async ({ messages }) => {
    const { id, text } = messages.at(-1);
    return { messages: [new HumanMessage({ id, content: `${await retrieve(text)}\n\n${text}` })] };
  },
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [addContext],
});
// #endregion

await talkTo(agent);
