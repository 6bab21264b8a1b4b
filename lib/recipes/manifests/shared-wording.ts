import type { Framework, Need } from "./frameworks";
import type { Topic } from "./topics";

/** What each recipe says beside its code. */

export interface Wording {
  /** Ends the sentence "This usually comes from …". */
  feature: string;
  advice: string;
  /** What the framework has no way to do. */
  noWay?: string;
  cautions?: string[];
  needs?: Need;
}

const OWN_WORDS = "Only your own instructions belong in a system-role message, never a user's or retrieved text.";
const SERVER_HELD =
  "Set `allowSystemInMessages` only where the server holds the history, or a browser could send system messages.";
const AFTER_FAILURE =
  "If a model call fails, retry it with `agent.invoke(null, config)` before the next question: the API refuses a user message straight after a system-role one.";
const STREAMED = "With `stream: true` the runner yields streams: take each reply from `await stream.finalMessage()`.";
const NO_GUARD = "A withdrawn tool is still in `tools`, so keep any permission check inside the tool.";
const DECLARE_ALL = "Pass every tool from the first call on, and offer or withdraw one in a stored system-role message.";
const CLEAR = "Keep the whole history, and let the API clear old tool results.";
const COMPACT = "Keep the whole history, and let the API replace its start with a summary when it grows.";
const STORE_CONTEXT = "Put the context into the user's message before it is stored.";
const STORE_TEXT = "A `jsonb` column reorders keys. Store the string that was sent, in a `text` column.";
const FROM_JSONB = "an object that is read back from `jsonb` and written into a prompt or tool result again";

const AI_SDK: Record<Topic, Wording> = {
  "system-prompt": {
    feature: "a `system` or `instructions` option that is built for each call, or returned by `prepareStep`",
    advice: "Keep that option set and constant. Say what changed in a stored system-role message.",
    cautions: [OWN_WORDS, SERVER_HELD],
    needs: "systemMessages",
  },
  tools: {
    feature: "`activeTools`, as an option or from `prepareStep`",
    advice: `Leave \`activeTools\` out. ${DECLARE_ALL}`,
    cautions: [NO_GUARD, SERVER_HELD],
    needs: "systemMessages",
  },
  pruning: { feature: "`pruneMessages` with `toolCalls`", advice: `Leave \`pruneMessages\` out. ${CLEAR}` },
  trimming: {
    feature: "a slice of `messages`, often in `prepareStep`, or from storing `response.messages` on version 7",
    advice: COMPACT,
    needs: "thresholdCompaction",
  },
  summarising: {
    feature: "a summary of your own that replaces old `messages`",
    advice: COMPACT,
    noWay: "There is no way to keep the thinking of recent turns behind a summary of your own.",
    needs: "thresholdCompaction",
  },
  reminders: {
    feature: "a message that `prepareStep` adds, which the result's messages do not hold",
    advice: "Run the steps yourself, and store each reminder as a message that the API shows for one turn.",
    noWay: "`prepareStep` has no way to store what it adds.",
    cautions: [OWN_WORDS, SERVER_HELD],
    needs: "systemMessages",
  },
  context: {
    feature: "retrieved text that `prepareStep` or a model middleware adds to the newest message",
    advice: STORE_CONTEXT,
    noWay: "Neither has a way to store what it adds.",
  },
  reasoning: {
    feature: "`pruneMessages` with `reasoning`, or storing only the text of replies",
    advice: "Store the result's messages whole, and do not prune reasoning.",
  },
  jsonb: {
    feature: "messages in a `jsonb` column: the SDK turns each tool's object into text anew for every request",
    advice: "A `jsonb` column reorders keys. Store the messages in a `text` column.",
  },
};

const LANGCHAIN: Record<Topic, Wording> = {
  "system-prompt": {
    feature: "`dynamicSystemPromptMiddleware`, or a `systemPrompt` that is built for each call",
    advice: "Keep `systemPrompt` set and constant. Say what changed in a `SystemMessage` from `beforeModel`.",
    cautions: [OWN_WORDS, AFTER_FAILURE],
    needs: "systemMessages",
  },
  tools: {
    feature: "a `wrapModelCall` that filters `tools`, or `llmToolSelectorMiddleware`",
    advice: DECLARE_ALL,
    cautions: [NO_GUARD, AFTER_FAILURE],
    needs: "systemMessages",
  },
  pruning: {
    feature: "`contextEditingMiddleware`, which clears tool results in the client",
    advice: `Leave that middleware out. ${CLEAR}`,
  },
  trimming: { feature: "`trimMessages` or `RemoveMessage`", advice: COMPACT, needs: "thresholdCompaction" },
  summarising: {
    feature: "`summarizationMiddleware`",
    advice: `Leave that middleware out. ${COMPACT}`,
    noWay: "It has no way to keep the thinking of the messages that it keeps.",
    needs: "thresholdCompaction",
  },
  reminders: {
    feature: "a message that `wrapModelCall` adds to the request, and so not to the state",
    advice: "Return the reminder from `beforeModel`.",
    noWay: "LangChain has no way to send `clear_at`, so the model goes on seeing old reminders.",
    cautions: [OWN_WORDS, AFTER_FAILURE],
    needs: "systemMessages",
  },
  context: {
    feature: "retrieved text that `wrapModelCall` or a prompt template adds to the newest message",
    advice: STORE_CONTEXT,
  },
  reasoning: {
    feature: "a history that is rebuilt from each message's `text`",
    advice: "Store whole messages, or use a checkpointer.",
  },
  jsonb: { feature: FROM_JSONB, advice: STORE_TEXT },
};

const TOOL_RUNNER: Record<Topic, Wording> = {
  "system-prompt": {
    feature: "a `system` that is built anew for each runner",
    advice: "Keep `system` constant. Say what changed in a stored system-role message.",
    cautions: [OWN_WORDS],
    needs: "systemMessages",
  },
  tools: {
    feature: "another `tools` list for a new runner, or in `setMessagesParams`",
    advice: "Pass every tool to every runner, from the first on, and use `removeTools` and `addTools`.",
    needs: "inlineTools",
  },
  pruning: { feature: "old results that are rewritten between runners, or in `setMessagesParams`", advice: CLEAR },
  trimming: {
    feature: "a slice of `messages` between runners, or in `setMessagesParams`",
    advice: COMPACT,
    needs: "thresholdCompaction",
  },
  summarising: {
    feature: "a summary of your own that replaces old `messages`",
    advice: "Call `compactBeforeNextTurn`, which has the API write the summary.",
    noWay: "There is no way to keep the thinking of recent turns behind a summary of your own.",
    cautions: [STREAMED],
    needs: "onDemandCompaction",
  },
  reminders: {
    feature: "a reminder that is left out when the runner's messages are stored",
    advice: "Send it as a message that the API shows for one turn, and store it.",
    cautions: [OWN_WORDS, STREAMED],
    needs: "systemMessages",
  },
  context: { feature: "retrieved text that is sent with a question and stored without it", advice: STORE_CONTEXT },
  reasoning: { feature: "a history that keeps only text and tool calls", advice: "Store `runner.params.messages` whole." },
  jsonb: { feature: FROM_JSONB, advice: STORE_TEXT },
};

export const WORDING: Record<Framework, Record<Topic, Wording>> = {
  "ai-sdk": AI_SDK,
  langchain: LANGCHAIN,
  "tool-runner": TOOL_RUNNER,
};
