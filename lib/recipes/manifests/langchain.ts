import { type FrameworkClues, type FrameworkManifest, isFromJavaScriptSdk, NPM_INSTALL } from "../manifest";
import {
  DECLARE_ALL_TOOLS,
  FROM_JSONB,
  KEEP_PERMISSION_CHECK,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  STORE_AS_TEXT,
  STORE_CONTEXT,
} from "./shared-wording";
import { TOOL_RUNNER } from "./tool-runner";

const RETRY_AFTER_FAILURE =
  "If a model call fails, retry it with `agent.invoke(null, config)` before the next question: the API refuses a user message straight after a system-role message.";

/** No header names LangChain, but its key order is distinctive: `stream` before `max_tokens`, and `messages` then `system` last. */
const KEY_ORDER = /^model,(?:stop_sequences,)?stream,max_tokens,(?:\w+,)*messages(?:,system)?$/;

function hasSent(request: FrameworkClues): boolean {
  // A tool runner's request can have the same key order, and its header is the stronger evidence.
  return isFromJavaScriptSdk(request) && !TOOL_RUNNER.hasSent(request) && KEY_ORDER.test(Object.keys(request.body).join());
}

export const LANGCHAIN: FrameworkManifest = {
  name: "LangChain",
  language: "javascript",
  programs: {
    packages: ["langchain", "@langchain/anthropic"],
    install: NPM_INSTALL,
    runs: { langchain: ["node"] },
    env: { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" },
  },
  hasSent,
  topics: {
    "system-prompt": {
      feature: "`dynamicSystemPromptMiddleware`, or a `systemPrompt` that is built for each call",
      advice: "Keep `systemPrompt` set and constant. When something changes, say so in a `SystemMessage` from `beforeModel`.",
      cautions: [ONLY_OWN_INSTRUCTIONS, RETRY_AFTER_FAILURE],
      needs: "systemMessages",
    },
    tools: {
      feature: "a `wrapModelCall` that filters `tools`, or `llmToolSelectorMiddleware`",
      advice: DECLARE_ALL_TOOLS,
      cautions: [KEEP_PERMISSION_CHECK, RETRY_AFTER_FAILURE],
      needs: "toolChanges",
    },
    pruning: {
      feature: "`contextEditingMiddleware`, which clears tool results in the client",
      advice: `Remove that middleware. ${LET_API_CLEAR}`,
    },
    trimming: { feature: "`trimMessages` or `RemoveMessage`", advice: LET_API_COMPACT, needs: "thresholdCompaction" },
    summarising: {
      feature: "`summarizationMiddleware`",
      advice: `Remove that middleware. ${LET_API_COMPACT}`,
      limitation: "That middleware invalidates the thinking in the recent messages that it keeps, and no option prevents that.",
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: "a message that `wrapModelCall` adds to the request, and so not to the state",
      advice: "Return the reminder from `beforeModel`.",
      limitation: "LangChain has no way to send `clear_at`, so the model goes on seeing old reminders.",
      cautions: [ONLY_OWN_INSTRUCTIONS, RETRY_AFTER_FAILURE],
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
    jsonb: { feature: FROM_JSONB, advice: STORE_AS_TEXT },
  },
};
