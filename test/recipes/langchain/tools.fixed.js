import { createAgent, createMiddleware, SystemMessage } from "langchain";
import { allowedTools, INSTRUCTIONS } from "../scenario.js";
import { checkpointer, model, talkTo, tools } from "./setup.js";

// #region shown
const changeTools = createMiddleware({
  name: "changeTools",
  beforeModel: ({ messages }) => {
    const earlier = messages.flatMap(({ name, content }) =>
      name === "tool_changes" ? content : [],
    );
    const content = tools.flatMap(({ name }) => {
      const type = allowedTools().includes(name) ? "tool_addition" : "tool_removal";
      const last = earlier.findLast(({ tool }) => tool.name === name)?.type ?? "tool_addition";
      return type === last ? [] : { type, tool: { type: "tool_reference", name } };
    });
    if (content.length > 0)
      return { messages: [new SystemMessage({ name: "tool_changes", content })] };
  },
});
const agent = createAgent({
  model,
  systemPrompt: INSTRUCTIONS,
  tools,
  checkpointer,
  middleware: [changeTools],
});
// #endregion

await talkTo(agent);
