import { asObject } from "@/lib/base/json";
import type { JudgedRequest } from "../judge/fate";
import type { ParentLink } from "../link/link";
import { type Occurrence, raise } from "./findings";
import type { Trace } from "./tracer";

/**
 * A target thinks on every turn unless the request turns that off, so a reply that was logged without thinking would
 * start with a block. Charges the edits that lie before that block, and returns them.
 */
export function chargeForeseenEdits(
  { exchange, judgement, hypothetical }: JudgedRequest,
  link: ParentLink,
  { edits, stripped }: Trace,
): Occurrence[] {
  const { rules, last } = judgement;
  const off = asObject(link.parent.params.thinking).type === "disabled" && !rules.refuses.includes("thinking_disabled");
  // A client that strips all thinking would strip that block too.
  const strips = stripped.size > 0 && !last?.replayed;
  if (!hypothetical || rules.check === "none" || off || strips || link.shared.reply.blocks.length > 0) return [];

  const turnStart = link.shared.after.from.length;
  const breaking = edits.filter(({ changes }) =>
    changes.some(
      ({ cause, messageIndex, kind }) =>
        cause !== "reply_reshaped" && (messageIndex < turnStart || (messageIndex === turnStart && kind !== "changed")),
    ),
  );
  for (const edit of breaking) {
    raise(edit, "break");
    edit.finding.foreseen.add(exchange);
  }
  return breaking;
}
