import type { ChangedContent } from "@/lib/analysis/diff/change";
import { remindersLost } from "@/lib/analysis/diff/in-place-changes";
import { toolRemedy } from "@/lib/causes/edits/tools-changed";
import { type Case, instruction, passage, type Remedy, snippet } from "@/lib/causes/fixes";
import { changedLines } from "@/lib/causes/text-kinds";
import { BETAS } from "@/lib/model/betas";
import type { LossCause } from "@/lib/model/causes";
import { maskMedia, textOfContent } from "@/lib/model/content-text";
import { asObject, type Json } from "@/lib/model/json";

/** Changes that say nothing new, so there is nothing to tell the model. */
const ACCIDENTS = new Set(["line_ends", "whitespace", "unicode", "reordered", "resplit"]);
const ACCIDENT_ADVICE = "Store the text exactly as it was first sent and send that copy: do not render or normalise it again.";

function sides({ occurrence }: Case): [string, string] {
  const [change] = occurrence.changes;
  return [textOfContent(change?.before ?? []), textOfContent(change?.after ?? [])];
}

/** What the edit tells the model: its new lines, or that the old ones are void. */
function news(subject: Case): string {
  const [old, current] = changedLines(...sides(subject));
  return current.trim() === "" ? `This no longer applies: ${old}` : current;
}

/** Blocks as they were first sent, long strings shortened. */
function original(comment: string, blocks: ChangedContent[] | undefined): string | undefined {
  if (!blocks?.length) return undefined;
  const text = JSON.stringify(
    blocks.slice(0, 3).map((block) => block.read()),
    maskMedia,
  );
  return snippet(
    comment,
    JSON.parse(text, (_, value: Json) => (typeof value === "string" && value.length > 600 ? passage(value) : value)),
  );
}

function compactionRemedy(advice: string): Remedy {
  return {
    advice,
    snippet: snippet("Send with the messages to summarise, then put the returned compaction block in their place", {
      compaction: { type: "summarize" },
    }),
    betaHeaders: [BETAS.onDemandCompaction],
  };
}

function clearingRemedy(advice: string): Remedy {
  return {
    advice,
    snippet: snippet("Send the full history with this, and the server clears old results without an edit", {
      context_management: { edits: [{ type: "clear_tool_uses_20250919" }] },
    }),
    betaHeaders: [BETAS.contextEditing],
  };
}

function systemRemedy(subject: Case): Remedy {
  if (subject.kind === "hoisted")
    return {
      advice:
        "Leave system-role messages in `messages`, where they were sent. A framework or gateway moved this one into `system`.",
    };
  if (ACCIDENTS.has(subject.kind)) return { advice: ACCIDENT_ADVICE };
  const place = subject.rules.systemMessages
    ? "append a system-role message"
    : "say so in the newest user message, as this model takes no system-role messages";
  return {
    advice: `Freeze \`system\` when the session starts. When something changes, ${place}.`,
    snippet: instruction(news(subject), subject.rules),
  };
}

function reminderRemedy(subject: Case): Remedy {
  const { kind, before = [], after = [] } = subject.occurrence.changes[0] ?? {};
  const reminder = asObject(before[0]?.read());
  const { text } = reminder;
  const content = kind === "changed" ? remindersLost(reminder, asObject(after[0]?.read())) : reminder.content;
  const words = typeof text === "string" ? text : textOfContent([{ role: "system", read: () => ({ content }) }]);
  if (!subject.rules.systemMessages)
    return { advice: "Once a reminder has been sent, leave it where it is in every later request." };
  return {
    advice: "Send a reminder as a turn-scoped system message and never remove it. Once cleared, it costs no tokens.",
    snippet: snippet("Append after the newest user message, and keep every earlier copy in place", {
      role: "system",
      clear_at: "next_user_message",
      content: passage(words),
    }),
    betaHeaders: [BETAS.clearAt],
  };
}

function modelSwitchRemedy({ exchange }: Case): Remedy {
  const elsewhere = exchange.platform === "bedrock" || exchange.platform === "foundry";
  const limit = elsewhere
    ? " Some reads across models are documented for the Claude API and Google Cloud only, so this platform may drop more."
    : "";
  return {
    advice: `This is expected. Keep sending the blocks: the model that wrote them reads them again when you switch back.${limit}`,
  };
}

const replayAsReturned =
  (advice: string) =>
  ({ occurrence }: Case): Remedy => ({
    advice,
    snippet: original(
      `${occurrence.changes[0]?.before.length === 1 ? "This block" : "These blocks"} must go back unchanged`,
      occurrence.changes[0]?.before,
    ),
  });

export const LOSS_REMEDIES: Record<LossCause, (subject: Case) => Remedy> = {
  system_changed: systemRemedy,
  tools_changed: toolRemedy,
  first_message_changed: (subject) =>
    ACCIDENTS.has(subject.kind)
      ? { advice: ACCIDENT_ADVICE }
      : {
          advice: "Render the first message once and resend that copy. Put updates in the newest turn.",
          snippet: snippet("Add to the content of the newest user message, and keep it there", {
            type: "text",
            text: passage(news(subject)),
          }),
        },
  tool_result_changed: ({ kind }) =>
    ACCIDENTS.has(kind)
      ? { advice: ACCIDENT_ADVICE }
      : clearingRemedy(
          "Shorten a result before it is first sent, never after. To clear old results later, let the server do it.",
        ),
  tool_input_changed: replayAsReturned(
    "Store each reply's `content` as it was returned and replay that. Fill in defaults or redact on a copy.",
  ),
  media_changed: () => ({
    advice:
      "Resize or re-encode media before it is first sent, then send the same bytes from the same kind of source every time: stable base64, or a `file_id` where the platform has the Files API.",
  }),
  reminder_removed: reminderRemedy,
  content_inserted: (subject) => ({
    advice: "Add new content at the end of the conversation, never before a turn that has been answered.",
    snippet: instruction(sides(subject)[1], subject.rules),
  }),
  message_edited: (subject) =>
    ACCIDENTS.has(subject.kind)
      ? { advice: ACCIDENT_ADVICE }
      : {
          advice: "Leave sent messages as they are, and append a correction.",
          snippet: instruction(`Correction: ${news(subject)}`, subject.rules),
        },
  reply_reshaped: replayAsReturned(
    "Replay each reply's `content` array as it was returned: every block, in order, unknown types and fields included.",
  ),
  history_truncated: () =>
    compactionRemedy(
      "Let the server compact or clear old context. If you must cut turns yourself, strip the thinking from all the turns that you keep.",
    ),
  history_summarised: () =>
    compactionRemedy(
      "Let the API write the summary, which keeps the thinking of later turns valid. With your own summary, keep no earlier turns, or strip their thinking.",
    ),
  turns_removed: () =>
    clearingRemedy("Keep the turns and append an instruction to disregard them, or let the server clear old tool calls."),
  thinking_gap: () => ({
    advice: "Strip thinking only from the start or the end of the history, or all of it. Each block needs the one before it.",
  }),
  thinking_restored: () => ({
    advice:
      "Once a block has been left out, leave it out: later blocks were produced without it. Store the history as you sent it.",
  }),
  signature_damaged: () => ({
    advice:
      "Store signatures whole. When you assemble a stream, keep `signature_delta`, and exempt signatures from scrubbing and length limits.",
  }),
  unexplained: ({ occurrence }) => ({
    advice:
      occurrence.detail === "unknown"
        ? "Log the conversation from its first request: the edit lies between the request that produced this block and this one."
        : "Look downstream of this log: a gateway that rewrites requests, a media URL whose bytes changed, or an MCP server whose tool list changed. Record the traffic as it leaves for the API.",
  }),
  thinking_stripped: ({ kind }) => ({
    advice:
      kind === "after_400"
        ? "Stripping hides the 400 and loses all reasoning. Fix the edit that caused the 400."
        : "Send every thinking block back, those with empty text too: the signature carries the reasoning.",
  }),
  model_switch: modelSwitchRemedy,
  account_mismatch: () => ({
    advice:
      "Keep a conversation on one organisation and one end user. Look for a key pool or a failover that spreads it over accounts.",
  }),
};
