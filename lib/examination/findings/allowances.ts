import type { Finding } from "@/lib/analysis/blame/findings";
import { CAUSE_NAMES, CAUSES, type Cause, isCause } from "@/lib/causes/causes";
import { listKindsAmongChanges } from "@/lib/causes/explain";
import { listJoinedKinds } from "@/lib/causes/naming";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { FullExamination } from "../examination";

/**
 * Decides which findings `--allow` excuses. A finding is named after one kind of edit, but it can hold others: a later edit that
 * it absorbed, or a second change in the same request.
 *
 * For example, "Today is May 1" becomes "Today is May 2" at turn 3, and "Today is unknown" at turn 5. Both edits rewrite one
 * value, so they are one finding, `system_changed:date`. `--allow system_changed:date` alone does not excuse it.
 *
 * The invariant: a finding is allowed only if its whole cause is, or if every kind of edit in it is.
 */

/** A cause, or one kind of it: `system_changed` or `system_changed:date`. */
export type Allowance = Cause | `${Cause}:${string}`;

/** Throws an error that lists the valid names. */
export function parseAllowance(text: string): Allowance {
  const [cause = "", ...afterColon] = text.split(":");
  if (!isCause(cause)) throw new Error(`The causes are ${CAUSE_NAMES.join(", ")}.`);
  if (afterColon.length === 0) return cause;
  const kind = afterColon.join(":");
  const kinds = [...new Set(CAUSES[cause].kinds?.map(({ id }) => id))];
  if (kinds.length === 0) throw new Error(`${cause} has no kinds. Give the cause alone.`);
  if (!kinds.includes(kind)) throw new Error(`The kinds of ${cause} are ${kinds.join(", ")}.`);
  return `${cause}:${kind}`;
}

export interface AllowanceResult {
  /** `--allow` excuses the finding. */
  allowed: boolean;
  /** If `--allow` names only some of the finding's kinds: what else it would have to name. */
  notAllowed?: string[];
}

function listKinds(finding: Finding<Cause>, { requestOf }: FullExamination): Set<string> {
  const kinds = finding.occurrences.flatMap((occurrence) =>
    listKindsAmongChanges(finding.cause, { ...occurrence, request: requestOf(occurrence.exchange) }),
  );
  return new Set([...kinds, ...listJoinedKinds(finding)]);
}

export function applyAllowances(finding: Finding<Cause>, examination: FullExamination, allow: Allowance[]): AllowanceResult {
  const { cause } = finding;
  if (allow.includes(cause)) return { allowed: true };
  const named = new Set<string>(allow.filter((allowance) => allowance.startsWith(`${cause}:`)));
  if (named.size === 0) return { allowed: false };
  const held = [...listKinds(finding, examination)].map((kind) => buildFingerprint(cause, kind));
  const notAllowed = held.filter((fingerprint) => !named.has(fingerprint));
  if (notAllowed.length === 0) return { allowed: true };
  return notAllowed.length < held.length ? { allowed: false, notAllowed } : { allowed: false };
}
