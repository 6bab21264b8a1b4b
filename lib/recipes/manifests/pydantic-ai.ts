import { type FrameworkManifest, matchUserAgent } from "../manifest";
import { FROM_REORDERING_STORE, ONLY_OWN_INSTRUCTIONS, OWN_SUMMARY_INVALIDATES, STORE_CONTEXT } from "./shared-wording";

const COMPACT = "Remove that processor, and add the `AnthropicCompaction` capability, which has the API write a summary.";
const PROCESSOR = "a history processor (`ProcessHistory`)";

/** pydantic-ai's Bedrock model keeps boto3's user agent, and so is recognised only by its spans. */
const hasOwnUserAgent = matchUserAgent(/\bpydantic-ai\//);

export const PYDANTIC_AI: FrameworkManifest = {
  name: "pydantic-ai",
  language: "python",
  readFrom: "pydantic-ai 2.33.0",
  hasSent: (request) => request.format === "pydantic-ai" || hasOwnUserAgent(request),
  hidesConverse: true,
  betaAdvice: "In pydantic-ai, the header's name goes in the model setting `anthropic_betas`.",
  topics: {
    "system-prompt": {
      feature:
        "a function under `@agent.instructions`, which runs again for each request, or `@agent.system_prompt(dynamic=True)`",
      advice:
        "Keep the instructions constant. When something changes, call `ctx.enqueue` with a `SystemPromptPart`, which stays at its place in the history.",
      cautions: [ONLY_OWN_INSTRUCTIONS],
    },
    tools: {
      feature: "a tool's `prepare` function, `PrepareTools`, or a toolset's `filtered`",
      advice:
        "Register every tool from the start, and refuse a call inside the tool. Give a tool that comes later `defer_loading=True`, and reveal it with `ToolReturn(tools=…)`.",
    },
    pruning: {
      feature: `${PROCESSOR} that rewrites or removes old tool results`,
      advice:
        "Remove that processor, and put a `clear_tool_uses_20250919` edit in the model setting `anthropic_context_management`.",
    },
    trimming: { feature: `${PROCESSOR} that keeps only the last messages`, advice: COMPACT, needs: "thresholdCompaction" },
    summarising: {
      feature: `${PROCESSOR} that summarises old messages`,
      limitation: OWN_SUMMARY_INVALIDATES,
      advice: COMPACT,
      needs: "thresholdCompaction",
    },
    context: { feature: "retrieved text that is sent with a prompt, and left out of `message_history`", advice: STORE_CONTEXT },
    reasoning: {
      feature: "a `message_history` that is rebuilt without each `ThinkingPart`, its `signature` or its `provider_name`",
      advice: "Store `result.all_messages_json()`, and read it back with `ModelMessagesTypeAdapter`.",
    },
    jsonb: {
      feature: FROM_REORDERING_STORE,
      advice: "A `jsonb` column reorders keys. Store `result.all_messages_json()` in a `text` column.",
    },
  },
};
