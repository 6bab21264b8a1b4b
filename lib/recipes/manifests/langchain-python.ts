import { type FrameworkClues, type FrameworkManifest, matchUserAgent } from "../manifest";
import {
  FROM_REORDERING_STORE,
  LET_API_CLEAR,
  LET_API_COMPACT,
  REFUSE_IN_CODE,
  STORE_AS_TEXT,
  STORE_CONTEXT,
} from "./shared-wording";

const isFromLangChainAnthropic = matchUserAgent(/\blangchain-anthropic\//);
/** `langchain-aws` adds its name to the user agent of boto3, or of Anthropic's SDK. */
const isFromLangChainAws = matchUserAgent(/python.*\blangchain-aws\b/i);

const hasSent = (request: FrameworkClues): boolean => isFromLangChainAnthropic(request) || isFromLangChainAws(request);

const SET_EDIT = "Set the edit in `ChatAnthropic`'s `context_management`, and its beta header in `betas`.";

export const LANGCHAIN_PYTHON: FrameworkManifest = {
  name: "LangChain for Python",
  language: "python",
  readFrom: "langchain 1.2.13",
  hasSent,
  // Only recent versions send a later `SystemMessage` in place, which shows if the request has a system-role message.
  findQuirks: (request) =>
    hasSent(request) && !request.hasSystemMessage
      ? { losesSystemMessages: "most versions of LangChain refuse a later `SystemMessage`, or move it into `system`", edits: [] }
      : undefined,
  hidesConverse: true,
  topics: {
    "system-prompt": {
      feature: "a `@dynamic_prompt` middleware, or a `system_prompt` that is built for each call",
      advice:
        "Keep `system_prompt` constant. When something changes, return a `HumanMessage` that says so from `before_model`, which stores it.",
    },
    tools: { feature: "a `wrap_model_call` that overrides `tools`, or `LLMToolSelectorMiddleware`", advice: REFUSE_IN_CODE },
    pruning: {
      feature: "`ContextEditingMiddleware`, which clears tool results in the client",
      advice: `Remove that middleware. ${LET_API_CLEAR} ${SET_EDIT}`,
    },
    trimming: {
      feature: "`trim_messages` or `RemoveMessage`",
      advice: `${LET_API_COMPACT} ${SET_EDIT}`,
      needs: "thresholdCompaction",
    },
    summarising: {
      feature: "`SummarizationMiddleware`",
      limitation: "That middleware invalidates the thinking in the recent messages that it keeps, 20 by default.",
      advice: `Remove it. ${LET_API_COMPACT} ${SET_EDIT}`,
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: "a message that `wrap_model_call` adds to the request, and so not to the state",
      advice: "Return the reminder as a `HumanMessage` from `before_model`.",
    },
    context: {
      feature: "retrieved text that `wrap_model_call` or a prompt template adds to the newest message",
      advice: STORE_CONTEXT,
    },
    reasoning: {
      feature: "a history that is rebuilt from each message's `text`",
      advice: "Store whole messages, or use a checkpointer.",
    },
    jsonb: { feature: FROM_REORDERING_STORE, advice: STORE_AS_TEXT },
  },
};
