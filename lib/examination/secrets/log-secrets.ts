import type { Analysis } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Change } from "@/lib/analysis/diff/change";
import { createTextReader } from "@/lib/analysis/diff/changed-text";
import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import { findRedactedValues } from "@/lib/analysis/diff/replacements";
import { getOrCreate } from "@/lib/base/maps";
import { findRemovedSecrets } from "@/lib/causes/explain";
import type { LoggedRequest } from "@/lib/log/log";
import { isPlaceholder } from "./named-values";
import { findSecrets, LogMask, type SecretMask } from "./secret-mask";

/**
 * Finds the secrets that only the log as a whole reveals. "Log in as ada with swordfish" matches no pattern. But once the client
 * changes it to "Log in as ada with [REDACTED]", `swordfish` is known to be a secret, and is masked everywhere, including the
 * title and the model's thinking.
 */

const extractSecrets = (text: string): string[] => findSecrets(text).map(({ start, end }) => text.slice(start, end));

/** Finds the secrets that one change reveals: values that it redacted or removed, and the lines of a private key that it added. */
function findSecretsInChange(change: Change): string[] {
  if (change.before.length === 0 || change.kind === "moved") return [];
  const readText = createTextReader();
  const text = readText(change);
  const changedStrings = text.fields.flatMap(({ before, after }) =>
    typeof before === "string" && typeof after === "string" ? { before, after } : [],
  );
  const pairs = changedStrings.length > 0 ? changedStrings : [text];
  const redacted = pairs.flatMap(({ before, after }) => findRedactedValues(before, after));
  // A fix quotes only the changed lines of a private key. Without the BEGIN line no pattern matches them, so they are listed here.
  const keyLines = text.after.includes("PRIVATE KEY")
    ? extractSecrets(text.after).flatMap((key) => key.match(/[\w+/=]{16,}/g) ?? [])
    : [];
  return [...redacted, ...keyLines, ...findRemovedSecrets(change, readText)].filter((value) => !isPlaceholder(value));
}

/** Memoized, because a live session is examined again at every turn while its earlier changes stay the same objects. */
const secretsCache = new WeakMap<Change[], string[]>();

function findSecretsInChanges(changes: Change[]): string[] {
  return changes.length === 0 ? [] : getOrCreate(secretsCache, changes, () => changes.flatMap(findSecretsInChange));
}

/** Lists the values that must be masked wherever they appear, with or without a name or a shape that gives them away. */
export function findLogSecrets({ requests }: Analysis, findings: Finding<string>[]): string[] {
  const edits = findings.flatMap(({ occurrences }) => occurrences.flatMap(({ changes }) => findSecretsInChanges(changes)));
  const gatewayEdits = requests.flatMap(({ exchange }) => findSecretsInChanges(diffGateway(exchange)?.changes ?? []));
  // A finding quotes only the start of an error message, and could cut a key so that no pattern matches it.
  const errors = new Set(requests.flatMap(({ exchange }) => exchange.error?.message ?? []));
  return [...edits, ...gatewayEdits, ...[...errors].flatMap(extractSecrets)];
}

/** Creates the mask for a log. `first` is the log's first request. */
export function createMask(secrets: Iterable<string>, first: LoggedRequest | undefined): SecretMask {
  // The salt is the hash of that whole request. It is the same in every process, and is never shown in full.
  return new LogMask(secrets, first?.key ?? "");
}
