import type { Analysis } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Change } from "@/lib/analysis/diff/change";
import { textReader } from "@/lib/analysis/diff/changed-text";
import { gatewayDiff } from "@/lib/analysis/diff/gateway-diff";
import { findRedactedValues } from "@/lib/analysis/diff/replacements";
import { remembered } from "@/lib/base/maps";
import { findRemovedSecrets } from "@/lib/causes/explain";
import type { LoggedRequest } from "@/lib/log/log";
import { isPlaceholder } from "./named-values";
import { findSecrets, LogMask, type SecretMask } from "./secret-mask";

/**
 * The secrets that only a log as a whole gives away. "Log in as ada with swordfish" matches no pattern, but once the client
 * sends "Log in as ada with [REDACTED]", we know what `swordfish` is, and mask it in the title and in the model's thinking too.
 */

const secretsIn = (text: string): string[] => findSecrets(text).map(({ start, end }) => text.slice(start, end));

function findWithdrawnValues(change: Change): string[] {
  if (change.before.length === 0 || change.kind === "moved") return [];
  const textOf = textReader();
  const text = textOf(change);
  const fields = text.fields.flatMap(({ before, after }) =>
    typeof before === "string" && typeof after === "string" ? { before, after } : [],
  );
  const redacted = (fields.length > 0 ? fields : [text]).flatMap(({ before, after }) => findRedactedValues(before, after));
  // A fix quotes only the lines that changed, which for a new private key are not the lines that name it.
  const keyLines = text.after.includes("PRIVATE KEY")
    ? secretsIn(text.after).flatMap((key) => key.match(/[\w+/=]{16,}/g) ?? [])
    : [];
  return [...redacted, ...keyLines, ...findRemovedSecrets(change, textOf)].filter((value) => !isPlaceholder(value));
}

/** A live session is examined again at every turn, and its earlier changes stay the same objects. */
const withdrawnValues = new WeakMap<Change[], string[]>();

function findWithdrawn(changes: Change[]): string[] {
  return changes.length === 0 ? [] : remembered(withdrawnValues, changes, () => changes.flatMap(findWithdrawnValues));
}

/** The values that are masked wherever they stand. */
export function findLogSecrets({ requests }: Analysis, findings: Finding<string>[]): string[] {
  const edits = findings.flatMap(({ occurrences }) => occurrences.flatMap(({ changes }) => findWithdrawn(changes)));
  const gatewayEdits = requests.flatMap(({ exchange }) => findWithdrawn(gatewayDiff(exchange)?.changes ?? []));
  // Findings quote the start of an error, and can cut through a key in it.
  const errors = new Set(requests.flatMap(({ exchange }) => exchange.error?.message ?? []));
  return [...edits, ...gatewayEdits, ...[...errors].flatMap(secretsIn)];
}

/** The mask for everything that is shown of the log that begins with `first`. */
export function createMask(secrets: Iterable<string>, first: LoggedRequest | undefined): SecretMask {
  // The salt is the hash of a whole request: the same in every process, and never shown in full.
  return new LogMask(secrets, first?.key ?? "");
}
