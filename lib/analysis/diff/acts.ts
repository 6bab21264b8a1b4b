import { findCommonEnds } from "@/lib/base/common-ends";
import { joinReadableText } from "@/lib/log/content-text";
import { type AssistantTurn, getContentPath, listContentBack, type PlacedContent } from "../read/history/nodes";
import { listTurnsAsFirstRead } from "../read/history/turns";
import { listMessages } from "../read/history/walks";
import type { Change } from "./change";
import { type ChangedText, createTextReader } from "./changed-text";
import type { Prefix } from "./prefix";
import { labelSubstitutions } from "./substitutions";
import { readThinkingText, type ThinkingInTurn, toChangedContent } from "./thinking-diff";

/**
 * Recognises what the client did where a single change does not show it. A removed system-role message, for example, was
 * `hoisted` if another change adds its text to `system`. Each detector returns the relabelled change, or null if it does not
 * apply.
 */

interface ActContext {
  then: Prefix;
  now: Prefix;
  changes: Change[];
  /** The later request's new content, after the turn up to which the two prefixes are compared. */
  appended: PlacedContent[];
  getText(change: Change): ChangedText;
}

/** Some SDK layers move a system-role message into the top-level `system`. */
function detectHoisting(change: Change, { changes }: ActContext): Change | null {
  const removesSystemMessage = change.kind === "removed" && change.before[0]?.role === "system" && change.part === "messages";
  if (!removesSystemMessage) return null;
  const text = joinReadableText(change.before);
  const isInSystem = (side: "before" | "after"): boolean =>
    changes.some((other) => other.part === "system" && joinReadableText(other[side]).includes(text));
  return text !== "" && isInSystem("after") && !isInSystem("before")
    ? { ...change, cause: "system_changed", act: "hoisted" }
    : null;
}

/** Content that was removed from the history and reappears in the new messages was moved, as a trailing reminder often is. */
function detectMoveToNewest(change: Change, { then, appended }: ActContext): Change | null {
  const [old, ...others] = change.kind === "removed" && change.act === undefined ? change.before : [];
  const arrival = others.length === 0 && appended.find(({ content }) => content.hash === old?.hash);
  if (!arrival) return null;
  const origin = listContentBack(then.end, () => true).findLast(({ content }) => content === old);
  const move = { from: origin ? getContentPath(origin) : change.path, to: getContentPath(arrival) };
  return { ...change, kind: "moved", move, after: [arrival.content] };
}

/** The blocks of the earlier request's last user message, and of its last user message with more than tool results. */
function listNewestInput({ turn }: Prefix): Set<unknown> {
  const messages = listMessages(turn.from);
  const last = messages.findLast(({ role, blocks }) => role === "user" && blocks.length > 0);
  return new Set([last, messages.findLast(({ newInput }) => newInput)].flatMap((message) => message?.blocks ?? []));
}

/** Whether the text starts with an opening tag and ends with a closing tag. */
const isElement = (text: string): boolean => /^<[\w-][^>]{0,200}>/.test(text) && /<\/[\w-]+>$/.test(text.slice(-100));
/** Two texts that share this many characters at one end are taken to come from one template. */
const MIN_TEMPLATE_LENGTH = 6;

/** Whether `text` seems to have the same wrapper as `part`: the same words at one end, numbers aside, or the same blank line. */
function isWrappedAlike(part: string, text: string): boolean {
  const old = part.trim().replace(/\d+/g, "#");
  const current = text.replace(/\d+/g, "#");
  const { head, tail } = findCommonEnds(old, current);
  const shareBlankLine = /^\n\n|\n\n$/.test(part) && text.includes("\n\n");
  return shareBlankLine || Math.max(head, tail) >= Math.min(MIN_TEMPLATE_LENGTH, old.length);
}

/**
 * Detects context that the client adds to each newest message but does not store. One request has "<time>09:41</time> Fix it.",
 * and the next has only "Fix it." there, with a new "<time>" in its own last message.
 */
function detectUnstoredContext(change: Change, { then, appended, getText }: ActContext): Change | null {
  const [old] = change.before;
  const isResult = old?.type === "tool_result";
  if (change.before.length !== 1 || old?.role !== "user" || !(old.type === "text" || isResult)) return null;
  if (change.kind === "moved" || !listNewestInput(then).has(old)) return null;
  const { before, after } = getText(change);
  const start = before.lastIndexOf(after);
  if (start < 0 || (isResult && after === "")) return null;

  const wrapping = [before.slice(0, start), before.slice(start + after.length)].filter((part) => part.trim().length > 2);
  const isTagged = isElement(wrapping.join("").trim());
  const newest = appended.filter(({ content }) => content.role === "user").map(({ content }) => joinReadableText([content]));
  const recurs = wrapping.some((part) => newest.some((text) => isWrappedAlike(part, text)));
  // Results of one tool look alike anyway, so they need both signs. A tagged block that vanishes whole may be a removed secret.
  const isUnstored = isResult ? isTagged && recurs : recurs || (isTagged && after !== "");
  if (!isUnstored) return null;
  return { ...change, cause: isResult ? change.cause : "reminder_removed", act: "not_stored" };
}

/** The thinking blocks up to a turn, the newest turn first. */
function listThinking(last: AssistantTurn | null): ThinkingInTurn[] {
  return listTurnsAsFirstRead(last)
    .reverse()
    .flatMap((turn) => turn.thinking.map((placed) => ({ turn, placed })));
}

/** Detects a thinking block that is gone, while its words appear in new assistant text. */
function detectThinkingAsText(change: Change, { then, now }: ActContext): Change | null {
  if (change.kind === "moved" || !change.after.some(({ role, type }) => role === "assistant" && type === "text")) return null;
  const kept = new Set(listThinking(now.turn).map(({ placed }) => placed.thinking.signature));
  const before = joinReadableText(change.before);
  const after = joinReadableText(change.after);
  const source = listThinking(then.turn)
    .filter(({ placed }) => !kept.has(placed.thinking.signature))
    .find((thinking) => {
      const words = readThinkingText(thinking).trim() || "<thinking>";
      return after.includes(words) && !before.includes(words);
    });
  if (!source) return null;
  return {
    ...change,
    cause: "thinking_stripped",
    act: "thinking_as_text",
    kind: "changed",
    before: [toChangedContent(source), ...change.before],
  };
}

/** Sets `act` on the changes that a known act explains, and adjusts their cause and kind to fit. */
export function labelActs(changes: Change[], [then, now]: [Prefix, Prefix]): Change[] {
  if (!changes.some(({ part }) => part === "messages")) return changes;
  const firstNew = now.turn.from.length + now.turn.messages.length;
  const appended = listContentBack(now.exchange.history.end, ({ messageIndex }) => messageIndex >= firstNew);
  const context: ActContext = { then, now, changes, appended, getText: createTextReader() };
  const labelled = changes.map((change) => {
    if (change.part !== "messages") return change;
    return (
      detectHoisting(change, context) ??
      detectMoveToNewest(change, context) ??
      detectUnstoredContext(change, context) ??
      detectThinkingAsText(change, context) ??
      change
    );
  });
  return labelSubstitutions(labelled, context.getText);
}
