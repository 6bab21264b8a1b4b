import { textOfContent } from "@/lib/log/content-text";
import {
  type AssistantTurn,
  getContentPath,
  listContentBack,
  messagesUpTo,
  type PlacedContent,
  turnsLike,
} from "../read/history";
import { type Change, commonEnds } from "./change";
import { type ChangedText, textReader } from "./changed-text";
import type { Prefix } from "./prefix";
import { labelSubstitutions } from "./substitutions";
import { asSent, readThinkingText, type ThinkingInTurn } from "./thinking-diff";

/** Recognises acts of the client that only a whole request shows: its other changes, its thinking, or its new messages. */

interface ActContext {
  then: Prefix;
  now: Prefix;
  changes: Change[];
  /** What the later request has after the two prefixes. */
  appended: PlacedContent[];
  textOf(change: Change): ChangedText;
}

/** Some SDK layers move a system-role message into `system`. */
function detectHoisting(change: Change, { changes }: ActContext): Change | null {
  const message = change.kind === "removed" && change.before[0]?.role === "system" && change.part === "messages";
  if (!message) return null;
  const words = textOfContent(change.before);
  const holds = (side: "before" | "after"): boolean =>
    changes.some((other) => other.part === "system" && textOfContent(other[side]).includes(words));
  return words !== "" && holds("after") && !holds("before") ? { ...change, cause: "system_changed", act: "hoisted" } : null;
}

function detectMoveToNewest(change: Change, { then, appended }: ActContext): Change | null {
  const [old, ...others] = change.kind === "removed" && change.act === undefined ? change.before : [];
  const arrival = others.length === 0 && appended.find(({ content }) => content.hash === old?.hash);
  if (!arrival) return null;
  const origin = listContentBack(then.end, () => true).findLast(({ content }) => content === old);
  const move = { from: origin ? getContentPath(origin) : change.path, to: getContentPath(arrival) };
  return { ...change, kind: "moved", move, after: [arrival.content] };
}

/** The earlier request's last user message, and the last in which the user wrote. */
function listNewestInput({ turn }: Prefix): Set<unknown> {
  const messages = messagesUpTo(turn.from);
  const last = messages.findLast(({ role, blocks }) => role === "user" && blocks.length > 0);
  return new Set([last, messages.findLast(({ newInput }) => newInput)].flatMap((message) => message?.blocks ?? []));
}

const isElement = (text: string): boolean => /^<[\w-][^>]{0,200}>/.test(text) && /<\/[\w-]+>$/.test(text.slice(-100));
/** So many characters in common show one template. */
const MIN_TEMPLATE_LENGTH = 6;

/** Whether a text bears the template of what stood before or after another: its words, numbers aside, or its blank line. */
function isWrappedAlike(part: string, text: string): boolean {
  const [old, current] = [part.trim(), text].map((own) => own.replace(/\d+/g, "#")) as [string, string];
  const { head, tail } = commonEnds(old, current);
  const parted = /^\n\n|\n\n$/.test(part) && text.includes("\n\n");
  return parted || Math.max(head, tail) >= Math.min(MIN_TEMPLATE_LENGTH, old.length);
}

/** Context or a wrapper that goes into each newest message, and is gone once that message is the past. */
function detectUnstoredContext(change: Change, { then, appended, textOf }: ActContext): Change | null {
  const [old] = change.before;
  const isResult = old?.type === "tool_result";
  if (change.before.length !== 1 || old?.role !== "user" || !(old.type === "text" || isResult)) return null;
  if (change.kind === "moved" || !listNewestInput(then).has(old)) return null;
  const { before, after } = textOf(change);
  const start = before.lastIndexOf(after);
  if (start < 0 || (isResult && after === "")) return null;

  const wrapping = [before.slice(0, start), before.slice(start + after.length)].filter((part) => part.trim().length > 2);
  const tagged = isElement(wrapping.join("").trim());
  const newest = appended.filter(({ content }) => content.role === "user").map(({ content }) => textOfContent([content]));
  const recurs = wrapping.some((part) => newest.some((text) => isWrappedAlike(part, text)));
  // Results of one tool are alike anyway, and a tagged passage alone may be a secret that was taken out.
  if (isResult ? !(tagged && recurs) : !(recurs || (tagged && after !== ""))) return null;
  return { ...change, cause: isResult ? change.cause : "reminder_removed", act: "not_stored" };
}

function listThinking(last: AssistantTurn | null): ThinkingInTurn[] {
  return turnsLike(last)
    .reverse()
    .flatMap((turn) => turn.thinking.map((placed) => ({ turn, placed })));
}

function detectThinkingAsText(change: Change, { then, now }: ActContext): Change | null {
  if (change.kind === "moved" || !change.after.some(({ role, type }) => role === "assistant" && type === "text")) return null;
  const kept = new Set(listThinking(now.turn).map(({ placed }) => placed.thinking.signature));
  const [before, after] = [textOfContent(change.before), textOfContent(change.after)];
  const source = listThinking(then.turn)
    .filter(({ placed }) => !kept.has(placed.thinking.signature))
    .find((sighting) => {
      const words = readThinkingText(sighting).trim() || "<thinking>";
      return after.includes(words) && !before.includes(words);
    });
  if (!source) return null;
  return {
    ...change,
    cause: "thinking_stripped",
    act: "thinking_as_text",
    kind: "changed",
    before: [asSent(source), ...change.before],
  };
}

export function labelActs(changes: Change[], [then, now]: [Prefix, Prefix]): Change[] {
  if (!changes.some(({ part }) => part === "messages")) return changes;
  const firstNew = now.turn.from.length + now.turn.messages.length;
  const appended = listContentBack(now.exchange.history.end, ({ messageIndex }) => messageIndex >= firstNew);
  const scene: ActContext = { then, now, changes, appended, textOf: textReader() };
  const named = changes.map((change) =>
    change.part === "messages"
      ? (detectHoisting(change, scene) ??
        detectMoveToNewest(change, scene) ??
        detectUnstoredContext(change, scene) ??
        detectThinkingAsText(change, scene) ??
        change)
      : change,
  );
  return labelSubstitutions(named, scene.textOf);
}
