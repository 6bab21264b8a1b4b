import { createAgent, createMiddleware, SystemMessage } from "langchain";
import { currentState, INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

// #region shown
const tellChanges = createMiddleware({
  name: "tellChanges",
  // What beforeModel returns is stored. What varies, such as the date or the mode, is said when it changes.
  beforeModel: ({ messages }) => {
    const state = currentState();
    const said = messages.findLast(({ name }) => name === "state")?.text;
    if (state !== said) return { messages: [new SystemMessage({ name: "state", content: state })] };
  },
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [tellChanges],
});
// #endregion

await talkTo(agent);
