import { align } from "@/lib/analysis/diff/align";
import { type Change, similarity } from "@/lib/analysis/diff/change";
import { type ChangedText, textReader } from "@/lib/analysis/diff/changed-text";
import { isRedaction, replacementsIn } from "@/lib/analysis/diff/replacements";
import { splitChange } from "./split-change";

/** Text that looks like a secret and that an edit took out. No fix may put it back. */

const SECRET =
  /(?:pass(?:word|wd|phrase)|secret|api[_ -]?key|(?:access|auth)[_ -]?token)["']?\s*(?:is|[:=])\s*[^\s{]\S*|\b(?:sk-|gh[pousr]_|AKIA|Bearer )[\w.-]{8,}/gi;
/** Where more goes, it goes for its size, whatever it holds. */
export const MAX_EXCISED = 200;
/** So many changes of one edit are looked at. */
export const MAX_CHANGES = 50;

export function findLostSecrets({ before, after }: Pick<ChangedText, "before" | "after">): string[] {
  return (before.match(SECRET) ?? []).filter((secret) => !after.includes(secret));
}

/** Text that only moved, or that the client failed to store, was not taken out on purpose. */
const isNoRemoval = ({ kind, act }: Change): boolean => kind === "moved" || act === "not_stored";

export function removesSecret(change: Change, textOf: (change: Change) => ChangedText): boolean {
  if (isNoRemoval(change)) return false;
  // A tool that goes takes its description along, whatever that says of passwords.
  if (change.part === "tools" && change.kind !== "changed") return false;
  const text = textOf(change);
  return text.before.length - text.after.length <= MAX_EXCISED && findLostSecrets(text).length > 0;
}

/** What stands before the value in a match of `SECRET`, and the quotes and punctuation around the value. */
const AROUND_VALUE = /^(?:pass|secret|api|access|auth).*?(?:\sis|[:=])\s*[\\"']*|^Bearer |[\\"',;.)}]+$/gi;

/** The values that a change took out, where its finding says that they look like secrets. */
export function findRemovedSecrets(change: Change, textOf: (change: Change) => ChangedText): string[] {
  if (!removesSecret(change, textOf)) return [];
  return findLostSecrets(textOf(change)).map((secret) => secret.replace(AROUND_VALUE, ""));
}

/** What these changes took out that looks like a secret, or that they redacted. */
export function findHiddenText(changes: Change[], textOf: (change: Change) => ChangedText): string[] {
  return changes.slice(0, MAX_CHANGES).flatMap((change) => {
    if (isNoRemoval(change)) return [];
    const text = textOf(change);
    const redactions = (replacementsIn(text.before, text.after) ?? []).filter(isRedaction);
    return [...findLostSecrets(text), ...redactions.map(({ from }) => from.trim())];
  });
}

/** The earlier text with only the lines that lost a secret changed. */
function withSecretsRemoved(before: string, after: string): string {
  const secrets = findLostSecrets({ before, after });
  const lines = before.split("\n");
  const { hunks } = align(lines, after.split("\n"), (line) => line);
  const successorOf = (line: string): string[] => {
    const rewritten = hunks.find(({ removed }) => removed.includes(line))?.added ?? [];
    return rewritten.filter((candidate) => similarity(line, candidate) > 0.4).slice(0, 1);
  };
  return lines
    .flatMap((line) => (secrets.some((secret) => line.includes(secret)) ? successorOf(line) : line))
    .join("\n")
    .trim();
}

/** The removal of a secret must stay, and any other edit must go, so the two are never one act. */
export function separateSecrets(changes: Change[]): { removal: Change[]; rest: Change[] } {
  const textOf = textReader();
  // A pass over the history is one act, whatever it meets.
  const removals = changes
    .slice(0, MAX_CHANGES)
    .filter((change) => change.act !== "substituted" && removesSecret(change, textOf));
  if (removals.length === 0) return { removal: [], rest: changes };
  const parts = removals.map((change) => splitChange(change, withSecretsRemoved));
  const isSamePass = (change: Change): boolean => change.act === "redacted" && removals.some(({ act }) => act === "redacted");
  const others = changes.filter((change) => !removals.includes(change));
  const removal = [...parts.map(([own]) => own), ...others.filter(isSamePass)];
  const rest = [...parts.flatMap(([, ...own]) => own), ...others.filter((change) => !isSamePass(change))];
  return { removal, rest };
}
