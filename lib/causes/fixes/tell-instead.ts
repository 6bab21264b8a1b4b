import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { findNews, type News } from "@/lib/analysis/diff/line-news";
import { asArray, asObject, asString } from "@/lib/base/json";
import { toBlocks } from "@/lib/model/blocks";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";
import { addInstruction, addUserText, keepEdit, resendChangedParts, WITHDRAWAL } from "./shared";

/**
 * The fix for text that was rewritten in place: send the old text again, and tell the model what is new at the end of the
 * conversation. If `system` went from "Today is May 1." to "Today is May 2.", the fix resends the first and appends a system-role
 * message with the second.
 *
 * Invariant: new text keeps its role. A user's words never become a system-role message.
 */

const IF_TEXT_WAS_REMOVED = "If text was taken out on purpose, keep it out and remove all thinking after that point.";

/** The text of text blocks, including those inside a system-role message. */
function joinText(contents: ChangedContent[]): string {
  const blocks = contents.flatMap(({ type, read }) => (type === "message" ? toBlocks(asObject(read()).content) : read()));
  return blocks.flatMap((block) => asString(asObject(block).text) ?? []).join("\n");
}

/** The lines that the changes add in one role, and whether they withdraw any. */
function collectNews(role: string, changes: Change[]): News {
  const readSide = (side: "before" | "after"): string =>
    joinText(changes.flatMap((change) => change[side]).filter((content) => content.role === role));
  return findNews(readSide("before"), readSide("after"));
}

/** Whether the changes remove system or user text and put nothing in its place. */
export const withdrawsText = (changes: Change[]): boolean =>
  ["system", "user"].some((role) => collectNews(role, changes).withdraws);

/** Appends what a system-role message gained other than text: tool changes, or an effort level. */
function appendNewDirectives({ before: [old], after: [current] }: Change): FixStep[] {
  if (current?.type !== "message" || current.role !== "system") return [];
  const oldMessage = asObject(old?.read());
  const newMessage = asObject(current.read());
  const oldBlocks = new Set(asArray(oldMessage.content).map((block) => JSON.stringify(block)));
  const content = asArray(newMessage.content).filter(
    (block) => asObject(block).type !== "text" && !oldBlocks.has(JSON.stringify(block)),
  );
  const configChanged = JSON.stringify(oldMessage.output_config) !== JSON.stringify(newMessage.output_config);
  const output_config = configChanged ? newMessage.output_config : undefined;
  return content.length > 0 || output_config ? [{ do: "append", message: { role: "system", content, output_config } }] : [];
}

interface Advice {
  advice: string;
  /** Replaces `advice` when the edit only removed text, so that there is nothing to tell the model. */
  onlyRemoved: string;
  /** Put in front of new user text. */
  lead?: string;
}

export function tellInstead(subject: Subject, { advice, onlyRemoved, lead = "" }: Advice): Remedy {
  const { changes, request } = subject;
  const operator = collectNews("system", changes);
  const user = collectNews("user", changes);
  const directives = changes.flatMap(appendNewDirectives);
  const withdraws = operator.withdraws || user.withdraws;
  const addsNothing = operator.lines.length + user.lines.length + directives.length === 0;
  if (withdraws && addsNothing) return keepEdit(subject, onlyRemoved);

  const instructions = operator.withdraws ? [...operator.lines, WITHDRAWAL] : operator.lines;
  const steps = resendChangedParts(subject, advice).steps ?? [];
  if (user.lines.length > 0) steps.push(addUserText(lead + user.lines.join("\n")));
  if (instructions.length > 0) steps.push(addInstruction(instructions.join("\n"), request));
  return { advice: withdraws ? `${advice} ${IF_TEXT_WAS_REMOVED}` : advice, steps: [...steps, ...directives] };
}
