import { BETAS } from "@/lib/model/betas";
import { type FrameworkClues, type FrameworkManifest, matchUserAgent, type QuirkClues } from "../manifest";
import { type EditClues, EMPTY_THINKING_LEFT_OUT, type LibraryEdit, matchFingerprints, type Quirks } from "../quirks";
import {
  DATE_IN_PROMPT,
  FROM_REORDERING_STORE,
  LET_API_CLEAR,
  LET_API_COMPACT,
  ONLY_OWN_INSTRUCTIONS,
  OWN_SUMMARY_INVALIDATES,
  REFUSE_IN_CODE,
  STORE_AS_TEXT,
  STORE_CONTEXT,
} from "./shared-wording";

/**
 * LiteLLM has two ways to Claude, with one user agent. `completion` takes OpenAI's shapes and translates them, on the Claude API,
 * Bedrock and Vertex alike. `anthropic.messages.acreate` passes Anthropic's shapes through. Its proxy serves them as
 * `/chat/completions` and `/v1/messages`. Every recipe uses the second, because the first cannot replay every reply as it came.
 */

const USE_ACREATE =
  "Call `litellm.anthropic.messages.acreate` in place of `completion`, or `/v1/messages` on LiteLLM's proxy. That call leaves messages and replies as they are.";
const FROM_COMPLETION =
  "Coming from `completion`: `acreate` is async only (`asyncio.run` calls it from other code), takes `system` as an argument and each tool as `name`, `description` and `input_schema`, and returns a dict, or raw server-sent events with `stream=True`. On Bedrock, leave `converse/` out of the model's name, and install `litellm[proxy]` to stream.";
const MOVES_SYSTEM_MESSAGES = "LiteLLM's `completion` moves system-role messages into `system`";

const LEAVE_SYSTEM_MESSAGES = `${USE_ACREATE} Store each system-role message that you send with it. The rest of this fix is for code that stays on \`completion\`.`;

/** Each system-role message becomes a block of `system`, after the agent's own prompt. */
const changesLaterBlock = ({ cause, paths }: EditClues): boolean =>
  cause === "system_changed" && paths.length > 0 && paths.every((path) => /^system\.[1-9]/.test(path));

const COMPLETION_EDITS: LibraryEdit[] = [
  {
    matches: (edit) => changesLaterBlock(edit) && ["added", "removed"].includes(edit.kind),
    blame: "This is most likely LiteLLM's edit: its `completion` moves every system-role message into `system`.",
    wayRound: LEAVE_SYSTEM_MESSAGES,
    keepsGeneralFix: true,
  },
  {
    // An agent's own prompt can have several blocks too, often a cached one and one that changes.
    matches: changesLaterBlock,
    blame: "If your code sends this text as a later system-role message, LiteLLM's `completion` moved it into `system`.",
    wayRound: LEAVE_SYSTEM_MESSAGES,
    keepsGeneralFix: true,
  },
  {
    // A fix that stays on `completion` would only lead to the next break.
    matches: ({ cause, toolNames }) => cause === "system_changed" && toolNames.length > 0,
    wayRound: `With tools, LiteLLM's \`completion\` will also reorder thinking, which is another break. ${USE_ACREATE} The rest of this fix is for code that stays on \`completion\`.`,
    keepsGeneralFix: true,
  },
  {
    matches: matchFingerprints("reply_reshaped:thinking_moved"),
    blame: "This is LiteLLM's edit: its `completion` gathers a reply's thinking at the start, and joins its text.",
    wayRound: `${USE_ACREATE} Store each reply's \`content\` as it was returned, and send that back.`,
  },
  {
    matches: matchFingerprints(...EMPTY_THINKING_LEFT_OUT),
    blame: "This may be LiteLLM's edit: its `stream_chunk_builder` leaves out a thinking block whose text is empty.",
    wayRound: USE_ACREATE,
    keepsGeneralFix: true,
  },
  {
    matches: matchFingerprints("reply_reshaped", "thinking_stripped", "thinking_gap", "signature_damaged"),
    wayRound: `LiteLLM's \`completion\` takes each reply apart and builds it again, so it cannot always send a reply back as it came. ${USE_ACREATE}`,
    keepsGeneralFix: true,
  },
  {
    matches: ({ cause, toolNames }) => cause === "tools_changed" && toolNames.join() === "dummy_tool",
    blame: "The tool `dummy_tool` is LiteLLM's: with `modify_params`, its `completion` adds that to a call that has no `tools`.",
    wayRound: 'Pass the same `tools` on every call, and turn tool use off with `tool_choice="none"`.',
  },
];

const isFromLiteLlm = matchUserAgent(/^litellm\//);

/** LiteLLM's own records of Anthropic-shaped calls, which have the headers of the proxy's client if there was one. */
const isLoggedByLiteLlm = ({ format }: FrameworkClues): boolean => format === "litellm" || format === "litellm-spans";

/** `acreate` sends its arguments in a fixed order. `completion` starts with `model`, or puts `system` after the tools and settings. */
const ACREATE_KEY_ORDER = /^messages,max_tokens,(?:model\b|(?:\w+,)*system,(?:\w+,)*(?:thinking|tools)\b)/;

function wasTranslated(request: QuirkClues): boolean {
  if (isLoggedByLiteLlm(request) || !isFromLiteLlm(request) || request.hasSystemMessage) return false;
  return request.isConverse || !ACREATE_KEY_ORDER.test(Object.keys(request.body).join());
}

/** LiteLLM forwards only the beta headers in its table. Of those that fixes use, the table of version 1.82.6 has two. */
function listLostBetas(request: QuirkClues): string[] {
  const hasCompaction = request.platform !== "vertex" && request.platform !== "foundry";
  // A later table can have more, which shows if LiteLLM itself sent the header.
  const seen = isFromLiteLlm(request) ? request.betas : [];
  const forwarded = [BETAS.contextEditing, ...(hasCompaction ? [BETAS.thresholdCompaction] : []), ...seen];
  return Object.values(BETAS).filter((header) => !forwarded.includes(header));
}

function findQuirks(request: QuirkClues): Quirks | undefined {
  const goesToProxy = request.headers["x-litellm-session-id"] !== undefined;
  if (!isFromLiteLlm(request) && !isLoggedByLiteLlm(request) && !goesToProxy) return undefined;
  const losesBetas = {
    headers: listLostBetas(request),
    clause: "LiteLLM drops the beta headers that its own table lacks",
    wayRound: "Upgrade LiteLLM until the header arrives, send the call with Anthropic's SDK, or do without the feature.",
  };
  if (!wasTranslated(request)) return { losesBetas, edits: [] };
  return { losesSystemMessages: MOVES_SYSTEM_MESSAGES, losesBetas, edits: COMPLETION_EDITS };
}

const STORE_CONTENT = 'Call `acreate`, and store `reply["content"]` whole.';
const COMPACT = { advice: LET_API_COMPACT, cautions: [FROM_COMPLETION] };

export const LITELLM: FrameworkManifest = {
  name: "LiteLLM",
  language: "python",
  programs: { packages: ["litellm"], runs: { litellm: ["python"] } },
  hasSent: (request) => isFromLiteLlm(request) || (isLoggedByLiteLlm(request) && !request.headers["user-agent"]),
  findQuirks,
  hidesConverse: true,
  betaAdvice: "In LiteLLM, pass the header in `extra_headers`.",
  topics: {
    "system-prompt": {
      feature: `a system prompt that is ${DATE_IN_PROMPT}, or from a later system-role message given to \`completion\``,
      advice:
        "Call `acreate`, and keep `system` constant. When something changes, say so in a system-role message, which that call leaves in place.",
      cautions: [ONLY_OWN_INSTRUCTIONS, FROM_COMPLETION],
      needs: "systemMessages",
    },
    tools: {
      feature: "a `tools` list that is filtered or rebuilt for each call",
      limitation: "LiteLLM drops the beta header for tool changes in messages.",
      advice: REFUSE_IN_CODE,
      cautions: [FROM_COMPLETION],
    },
    pruning: {
      feature: "old tool results that are rewritten or removed in `messages`",
      advice: LET_API_CLEAR,
      cautions: [FROM_COMPLETION],
    },
    trimming: { feature: "`trim_messages`, or a slice of `messages`", ...COMPACT, needs: "thresholdCompaction" },
    summarising: {
      feature: "a summary of your own that replaces old `messages`",
      limitation: OWN_SUMMARY_INVALIDATES,
      ...COMPACT,
      needs: "thresholdCompaction",
    },
    reminders: {
      feature: "a reminder that is added to one request and not stored",
      limitation: "LiteLLM drops the beta header for `clear_at`, so the model goes on seeing old reminders.",
      advice: "Store each reminder with the messages.",
      cautions: [ONLY_OWN_INSTRUCTIONS, FROM_COMPLETION],
      needs: "systemMessages",
    },
    context: {
      feature: "retrieved text that is sent with a question and stored without it",
      advice: STORE_CONTEXT,
      cautions: [FROM_COMPLETION],
    },
    reasoning: {
      feature: "a reply of `completion` that is stored without its `thinking_blocks`, or put together by `stream_chunk_builder`",
      advice: STORE_CONTENT,
      cautions: [FROM_COMPLETION],
    },
    "reply-order": {
      feature: "`completion`, whose replies keep text, thinking and tool calls apart",
      advice: STORE_CONTENT,
      cautions: [FROM_COMPLETION],
    },
    jsonb: { feature: FROM_REORDERING_STORE, advice: STORE_AS_TEXT, cautions: [FROM_COMPLETION] },
  },
};
