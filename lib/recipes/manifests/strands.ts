import { type FrameworkClues, type FrameworkManifest, matchUserAgent } from "../manifest";
import { EMPTY_THINKING_LEFT_OUT, type LibraryEdit, matchFingerprints } from "../quirks";
import { OWN_SUMMARY_INVALIDATES, REFUSE_IN_CODE, STORE_CONTEXT } from "./shared-wording";

const KEEP_HISTORY =
  "Give the agent `conversation_manager=NullConversationManager()`. When the history grows large, start a new agent from a summary alone.";
const ASK_FOR_TEXT =
  'In the model\'s `additional_request_fields`, set `thinking` to `{"type": "adaptive", "display": "summarized"}`, so that thinking has text.';

const EDITS: LibraryEdit[] = [
  {
    matches: matchFingerprints("history_truncated"),
    blame: "This is most likely Strands' edit: by default it keeps only the last 40 messages.",
    wayRound: KEEP_HISTORY,
  },
  {
    matches: matchFingerprints("tool_result_changed:shortened"),
    blame: "This may be Strands' edit: when the context overflows, its default manager shortens old tool results.",
    wayRound: KEEP_HISTORY,
  },
  {
    matches: matchFingerprints(...EMPTY_THINKING_LEFT_OUT),
    blame: "This may be Strands' edit: version 1.40 does not store a thinking block whose text is empty.",
    wayRound: ASK_FOR_TEXT,
    keepsGeneralFix: true,
  },
];

/** Its Bedrock model adds this to boto3's user agent. Its Anthropic model adds nothing, and so is recognised only in spans. */
const hasStrandsUserAgent = matchUserAgent(/\blang\/python.*\bstrands-agents\b/);
const isFromStrands = (request: FrameworkClues): boolean => request.format === "strands" || hasStrandsUserAgent(request);

export const STRANDS: FrameworkManifest = {
  name: "Strands Agents",
  language: "python",
  readFrom: "strands-agents 1.40.0",
  hasSent: isFromStrands,
  findQuirks: (request) => (isFromStrands(request) ? { edits: EDITS } : undefined),
  betaAdvice: "In Strands, the header's name goes in the list `anthropic_beta` of the model's `additional_request_fields`.",
  topics: {
    "system-prompt": {
      feature: "a `system_prompt` that is set again, or built anew for an agent that resumes a session",
      limitation: "Strands has no system-role messages.",
      advice: "Keep `system_prompt` constant. When something changes, say so in the prompt that you call the agent with.",
    },
    tools: { feature: "another `tools` list for a resumed session, or `load_tools_from_directory`", advice: REFUSE_IN_CODE },
    pruning: {
      feature: "`SlidingWindowConversationManager`, whose `should_truncate_results` is on by default",
      advice: KEEP_HISTORY,
    },
    trimming: {
      feature: "`SlidingWindowConversationManager`, the default, whose `window_size` is 40 messages",
      advice: KEEP_HISTORY,
    },
    summarising: {
      feature: "`SummarizingConversationManager`, which keeps at least the last 10 messages",
      limitation: OWN_SUMMARY_INVALIDATES,
      advice: KEEP_HISTORY,
    },
    context: { feature: "a hook that adds retrieved text to a message, and later takes it out", advice: STORE_CONTEXT },
    reasoning: {
      feature: "its stream reader, which stores a thinking block only if the block has text",
      advice: `${ASK_FOR_TEXT} Store \`agent.messages\` whole.`,
    },
  },
};
