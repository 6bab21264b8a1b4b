import type { Change } from "@/lib/analysis/diff/change";
import { kindOfTextChange, type TextChange } from "@/lib/causes/text-kinds";
import { CAUSE_TITLES, type LossCause } from "@/lib/model/causes";
import { mediaIn, textOfContent } from "@/lib/model/content-text";
import { asObject, asString } from "@/lib/model/json";
import { capitalised, counted, excerpt } from "@/lib/model/words";

/** What kind of change something is, in words. */
export interface Naming {
  /** Tells this kind of change from others of the same cause. Holds no text from the log, nor does `general`. */
  kind: string;
  general: string;
  specific: string;
}

export function named(kind: string, general: string, specific: string = general): Naming {
  return { kind, general, specific };
}

const SUBJECTS: Partial<Record<LossCause, string>> = {
  system_changed: "the system prompt",
  first_message_changed: "the first message",
  tool_result_changed: "an old tool result",
  tool_input_changed: "an old tool call's input",
  message_edited: "an earlier message",
  reply_reshaped: "a replayed reply",
};

const PHRASES: Record<TextChange, (subject: string) => string> = {
  line_ends: (subject) => `The line ends in ${subject} changed`,
  whitespace: (subject) => `Whitespace inside ${subject} changed`,
  unicode: (subject) => `The Unicode form of ${subject} changed`,
  date: (subject) => `The date in ${subject} changed`,
  clock: (subject) => `The time in ${subject} changed`,
  id: (subject) => `An id in ${subject} changed`,
  counter: (subject) => `A counter or other number in ${subject} changed`,
  reordered: (subject) => `The lines of ${subject} changed order`,
  cleared: (subject) => `${capitalised(subject)} was replaced by a short text`,
  shortened: (subject) => `${capitalised(subject)} was shortened`,
  extended: (subject) => `Text was added to ${subject}`,
  reworded: (subject) => `${capitalised(subject)} changed`,
};

export function toolNameOf({ before, after }: Change): string {
  const tool = asObject((after[0] ?? before[0])?.read());
  return asString(tool.name) ?? asString(tool.mcp_server_name) ?? asString(tool.type) ?? "";
}

function nameToolChange(change: Change): Naming {
  const verb = change.kind === "changed" ? "edited" : change.kind;
  const field = change.path.split(".")[2];
  const tool = `tool "${excerpt(toolNameOf(change), 60)}"`;
  const specific = field ? `The ${excerpt(field, 30)} of the ${tool} changed` : `The ${tool} was ${verb}`;
  return named(verb, `A tool was ${verb}`, specific);
}

function nameMediaChange({ before, after }: Change): Naming {
  const [old, current] = [before, after].map((blocks) => blocks.flatMap((block) => mediaIn(block.read())));
  if ((current?.length ?? 0) < (old?.length ?? 0)) return named("removed", "An image or document was removed");
  const [from, to] = [old?.[0]?.source ?? "", current?.[0]?.source ?? ""];
  const general = "An image or document changed its kind of source";
  return from === to
    ? named("replaced", "An image or document was re-encoded or replaced")
    : named("source", general, `${general} from ${excerpt(from, 20)} to ${excerpt(to, 20)}`);
}

function nameCut({ cause, before }: Change): Naming {
  const replies = before.filter(({ role }, index) => role === "assistant" && before[index - 1]?.role !== "assistant").length;
  const turns = `${counted(replies, "turn")} ${replies === 1 ? "was" : "were"}`;
  const how =
    cause === "turns_removed"
      ? "removed from the middle of the history"
      : `${cause === "history_truncated" ? "cut from" : "replaced by a summary at"} the start of the history`;
  return named("turns", CAUSE_TITLES[cause], replies > 0 ? `${turns} ${how}` : CAUSE_TITLES[cause]);
}

function nameInPlace(change: Change, subject: string): Naming {
  const { cause, kind, before, after } = change;
  if (kind === "added") return named(kind, `A block was added to ${subject}`);
  if (kind === "moved") return named(kind, `A block of ${subject} moved`);
  if (kind === "removed") {
    return named(kind, cause === "tool_result_changed" ? "An old tool result was removed" : `A block of ${subject} was removed`);
  }
  const text = kindOfTextChange(textOfContent(before), textOfContent(after));
  if (text === "whitespace" && before.length !== after.length)
    return named("resplit", `The text of ${subject} was split into other blocks`);
  if (text === "cleared" && cause === "tool_result_changed") return named(text, "An old tool result was cleared");
  const vague = text === "reworded" && cause === "reply_reshaped";
  return named(text, vague ? CAUSE_TITLES[cause] : PHRASES[text](subject));
}

export function nameChange(change: Change): Naming {
  const { cause, kind, before, after } = change;
  const subject = SUBJECTS[cause];
  if (subject) return nameInPlace(change, subject);
  const ofSystem = (before[0] ?? after[0])?.role === "system";
  switch (cause) {
    case "tools_changed":
      return nameToolChange(change);
    case "media_changed":
      return nameMediaChange(change);
    case "reminder_removed":
      if (kind === "changed") return named("system_text_removed", "A reminder in a system-role message was removed");
      return named(
        `${ofSystem ? "system" : "text"}_${kind}`,
        `${ofSystem ? "A system-role message" : "A reminder in a user message"} was ${kind === "moved" ? "moved" : "removed"}`,
      );
    case "content_inserted":
      return ofSystem
        ? named("system", "A system-role message was inserted into the past")
        : named("content", CAUSE_TITLES[cause]);
    default:
      return nameCut(change);
  }
}
