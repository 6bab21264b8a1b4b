import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { type News, newsIn } from "@/lib/analysis/diff/line-news";
import { asArray, asObject, asString } from "@/lib/base/json";
import { blocksOf } from "@/lib/model/blocks";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";
import { asUserText, IF_DELIBERATE, instruction, keepEdit, storeAsSent, WITHDRAWAL } from "./shared";

/** The fix for text that was rewritten in place: leave it, and say what is new at the end, with the authority that it had. */

/** Of text blocks, and of those in a system-role message. */
function wordsIn(side: ChangedContent[]): string {
  const blocks = side.flatMap(({ type, read }) => (type === "message" ? blocksOf(asObject(read()).content) : read()));
  return blocks.flatMap((block) => asString(asObject(block).text) ?? []).join("\n");
}

function newsFrom(role: string, changes: Change[]): News {
  const sideOf = (side: "before" | "after"): ChangedContent[] =>
    changes.flatMap((change) => change[side]).filter((own) => own.role === role);
  return newsIn(wordsIn(sideOf("before")), wordsIn(sideOf("after")));
}

export const withdrawsText = (changes: Change[]): boolean => ["system", "user"].some((role) => newsFrom(role, changes).withdraws);

/** What a system-role message gained beside its text: tool changes, or an effort level. */
function newDirectives({ before: [old], after: [current] }: Change): FixStep[] {
  if (current?.type !== "message" || current.role !== "system") return [];
  const [was, is] = [asObject(old?.read()), asObject(current.read())];
  const known = new Set(asArray(was.content).map((block) => JSON.stringify(block)));
  const content = asArray(is.content).filter((block) => asObject(block).type !== "text" && !known.has(JSON.stringify(block)));
  const output_config = JSON.stringify(was.output_config) === JSON.stringify(is.output_config) ? undefined : is.output_config;
  return content.length > 0 || output_config ? [{ do: "append", message: { role: "system", content, output_config } }] : [];
}

interface Wording {
  advice: string;
  /** Where nothing new is said. */
  onlyRemoved: string;
  /** What a user's new words start with. */
  lead?: string;
}

export function tellInstead(subject: Subject, { advice, onlyRemoved, lead = "" }: Wording): Remedy {
  const { changes, request } = subject;
  const [operator, user] = [newsFrom("system", changes), newsFrom("user", changes)];
  const directives = changes.flatMap(newDirectives);
  const withdraws = operator.withdraws || user.withdraws;
  if (withdraws && operator.lines.length + user.lines.length + directives.length === 0) return keepEdit(subject, onlyRemoved);

  const instructions = [...operator.lines, ...(operator.withdraws ? [WITHDRAWAL] : [])];
  const steps = [
    ...(storeAsSent(subject, advice).steps ?? []),
    ...(user.lines.length > 0 ? [asUserText(lead + user.lines.join("\n"))] : []),
    ...(instructions.length > 0 ? [instruction(instructions.join("\n"), request)] : []),
    ...directives,
  ];
  return { advice: withdraws ? `${advice} ${IF_DELIBERATE}` : advice, steps };
}
