import { createAgent, createMiddleware, SystemMessage } from "langchain";
import { INSTRUCTIONS, reminder } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

// #region shown
const remind = createMiddleware({
  name: "remind",
  // What beforeModel returns is stored, so each reminder stays where it was sent.
  beforeModel: () => ({ messages: [new SystemMessage(reminder())] }),
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [remind],
});
// #endregion

await talkTo(agent);
