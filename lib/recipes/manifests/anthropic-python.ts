import { type FrameworkClues, type FrameworkManifest, matchUserAgent } from "../manifest";
import {
  DATE_IN_PROMPT,
  DECLARE_ALL_TOOLS,
  FROM_REORDERING_STORE,
  KEEP_PERMISSION_CHECK,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  OWN_SUMMARY_INVALIDATES,
  SAY_WHAT_CHANGED,
  STORE_AS_TEXT,
  STORE_CONTEXT,
} from "./shared-wording";

const STORE_CONTENT = "Store `reply.content` whole and in order, and send that back.";

/** The user agent starts with the client's class: "Anthropic/Python 1.4.0", "AsyncAnthropicBedrock/Python 1.4.0". */
const hasOwnUserAgent = matchUserAgent(/Anthropic\w*\/Python\b/);

/** OpenLLMetry also traces LangChain, and logs no tools there. */
const isTracedInSdk = ({ format, body }: FrameworkClues): boolean =>
  format === "logfire" || (format === "openllmetry" && "tools" in body);

export const ANTHROPIC_PYTHON: FrameworkManifest = {
  name: "Anthropic SDK for Python",
  language: "python",
  programs: { packages: ["anthropic"], runs: { "anthropic-python": ["python"] } },
  hasSent: (request) => hasOwnUserAgent(request) || isTracedInSdk(request),
  betaAdvice:
    "In Python, call `client.beta.messages.create` or `.stream`, with the header's name in `betas`. If your version lacks an argument, pass it in `extra_body`.",
  topics: {
    "system-prompt": {
      feature: `a \`system\` that is ${DATE_IN_PROMPT}`,
      advice: SAY_WHAT_CHANGED,
      cautions: [ONLY_OWN_INSTRUCTIONS],
      needs: "systemMessages",
    },
    tools: {
      feature: "a `tools` list that is filtered or rebuilt for each call",
      advice: DECLARE_ALL_TOOLS,
      cautions: [KEEP_PERMISSION_CHECK],
      needs: "toolChanges",
    },
    pruning: { feature: "old `tool_result` blocks that are rewritten or removed in `messages`", advice: LET_API_CLEAR },
    trimming: {
      feature: "a slice such as `messages[-20:]`, or a `deque` with `maxlen`",
      advice: LET_API_COMPACT,
      needs: "thresholdCompaction",
    },
    summarising: {
      feature: "a summary of your own that replaces old `messages`",
      limitation: OWN_SUMMARY_INVALIDATES,
      advice: LET_API_COMPACT,
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: "a reminder that is added to one request and not stored, as in `messages + [reminder]`",
      advice: "Send the reminder as a message that the API shows for one turn, and store it.",
      cautions: [ONLY_OWN_INSTRUCTIONS],
      needs: "turnScoped",
    },
    context: { feature: "retrieved text that is sent with a question and stored without it", advice: STORE_CONTEXT },
    reasoning: { feature: "a history that keeps only the `text` and `tool_use` blocks of a reply", advice: STORE_CONTENT },
    "reply-order": { feature: "a reply that is stored by type of block, and put together again", advice: STORE_CONTENT },
    jsonb: { feature: FROM_REORDERING_STORE, advice: STORE_AS_TEXT },
  },
};
