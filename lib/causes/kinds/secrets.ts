import { align } from "@/lib/analysis/diff/align";
import { type Change, measureSimilarity } from "@/lib/analysis/diff/change";
import { type ChangedText, createTextReader } from "@/lib/analysis/diff/changed-text";
import { findReplacements, isRedaction } from "@/lib/analysis/diff/replacements";
import { splitChange } from "./split-change";

/**
 * Recognises an edit that removed a secret. The usual fix for an edit is to send the old text again, which here would send the
 * secret again. So such a removal becomes a finding of its own, and no fix may restore or quote the removed text.
 */

/** "password is hunter2", "api_key=abc", or a token with a well-known prefix. */
const SECRET =
  /(?:pass(?:word|wd|phrase)|secret|api[_ -]?key|(?:access|auth)[_ -]?token)["']?\s*(?:is|[:=])\s*[^\s{]\S*|\b(?:sk-|gh[pousr]_|AKIA|Bearer )[\w.-]{8,}/gi;

/** An edit that removes more characters than this is taken to be saving space, whatever the text held. */
export const MAX_EXCISED = 200;

/** Only this many changes of one edit are read, since an edit can touch thousands of blocks. */
export const MAX_CHANGES = 50;

type TextReader = (change: Change) => ChangedText;

/** The matches of `SECRET` that are in the old text and not in the new. */
export function findLostSecrets({ before, after }: Pick<ChangedText, "before" | "after">): string[] {
  return (before.match(SECRET) ?? []).filter((secret) => !after.includes(secret));
}

/** Text that only moved, or that the client failed to store, was not removed on purpose. */
const canBeDeliberate = ({ kind, act }: Change): boolean => kind !== "moved" && act !== "not_stored";

export function removesSecret(change: Change, readText: TextReader): boolean {
  if (!canBeDeliberate(change)) return false;
  // Removing a whole tool is not about a secret, even if its description mentions a password.
  if (change.part === "tools" && change.kind !== "changed") return false;
  const text = readText(change);
  return text.before.length - text.after.length <= MAX_EXCISED && findLostSecrets(text).length > 0;
}

/** Everything in a match of `SECRET` except the value: `password: "hunter2",` leaves `hunter2`. */
const AROUND_VALUE = /^(?:pass|secret|api|access|auth).*?(?:\sis|[:=])\s*[\\"']*|^Bearer |[\\"',;.)}]+$/gi;

/** The bare values of the secrets that a change removed, so that they can be masked wherever else they appear. */
export function findRemovedSecrets(change: Change, readText: TextReader): string[] {
  if (!removesSecret(change, readText)) return [];
  return findLostSecrets(readText(change)).map((secret) => secret.replace(AROUND_VALUE, ""));
}

/** The text that no fix may quote: the secrets that these changes removed, and whatever they redacted. */
export function findHiddenText(changes: Change[], readText: TextReader): string[] {
  return changes.slice(0, MAX_CHANGES).flatMap((change) => {
    if (!canBeDeliberate(change)) return [];
    const text = readText(change);
    const redactions = (findReplacements(text.before, text.after) ?? []).filter(isRedaction);
    return [...findLostSecrets(text), ...redactions.map(({ from }) => from.trim())];
  });
}

/** The old text with only its secrets removed: each line that lost one is replaced by its new version, or dropped. */
function applySecretRemoval(before: string, after: string): string {
  const secrets = findLostSecrets({ before, after });
  const lines = before.split("\n");
  const { hunks } = align(lines, after.split("\n"), (line) => line);
  const findNewVersion = (line: string): string[] => {
    const candidates = hunks.find(({ removed }) => removed.includes(line))?.added ?? [];
    return candidates.filter((candidate) => measureSimilarity(line, candidate) > 0.4).slice(0, 1);
  };
  return lines
    .flatMap((line) => (secrets.some((secret) => line.includes(secret)) ? findNewVersion(line) : line))
    .join("\n")
    .trim();
}

/** Splits one request's changes into the removal of secrets, which must stay, and the rest, which a fix may undo. */
export function separateSecrets(changes: Change[]): { removal: Change[]; rest: Change[] } {
  const readText = createTextReader();
  // A substitution across the whole history stays one finding, even where it happens to hit a secret.
  const removals = changes
    .slice(0, MAX_CHANGES)
    .filter((change) => change.act !== "substituted" && removesSecret(change, readText));
  if (removals.length === 0) return { removal: [], rest: changes };

  const halves = removals.map((change) => splitChange(change, applySecretRemoval));
  // If a redaction removed the secret, the other redactions in this request come from the same code.
  const isSameRedaction = (change: Change): boolean =>
    change.act === "redacted" && removals.some(({ act }) => act === "redacted");
  const others = changes.filter((change) => !removals.includes(change));
  return {
    removal: [...halves.map(([first]) => first), ...others.filter(isSameRedaction)],
    rest: [...halves.flatMap(([, ...second]) => second), ...others.filter((change) => !isSameRedaction(change))],
  };
}
