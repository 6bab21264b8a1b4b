import type { Cause, FindingView, Segment, ShownChange } from "@/lib/protocol/results";
import { type Phrase, type PhrasedSide, splitIntoPhrases } from "./phrases";

/**
 * Chooses the words to search a repository for, to find the code that made an edit. Which words stand in the code depends on
 * the edit. When a date changes, they are beside the change: "Today is". When a result is cleared, they are the new text:
 * "Earlier output omitted". When retrieved context goes missing, they are its wrapper: "<context>".
 *
 * The invariant: the words come only from the diff that is passed in, so they reveal nothing that the viewer's level hides.
 */

type SearchedFinding = Pick<FindingView, "cause" | "kind" | "path" | "isClientEdit" | "madeBy">;

const MAX_PHRASES = 3;
const MAX_CHANGES = 5;
/** Source code wraps long strings, so a long phrase is less likely to stand on one line. */
const MAX_WORDS = 6;
const MAX_LENGTH = 60;

/** A value was rendered again, in text that stayed. */
const VALUE_KINDS = ["date", "clock", "id", "counter"];
/** The old text was taken out on purpose, so it is never offered. */
const REDACTION_KINDS = ["redacted", "secret_removed"];
/** The old text is data, and the code wrote what replaced it. */
const PLACEHOLDER_KINDS = ["cleared", "shortened", "excised"];
const PLACEHOLDER_CAUSES: Cause[] = ["history_truncated", "turns_removed", "media_changed"];
/** The code wrote a passage, or a wrapper around one. */
const PASSAGE_KINDS = ["not_stored", "extended", "added"];
const PASSAGE_CAUSES: Cause[] = ["reminder_removed", "content_inserted"];
/** The same words are there in another order or spelling, so the code that did it has none of them. */
const WORDLESS_KINDS = ["reserialised", "results_reordered", "blocks_reordered", "schema_shuffled"];
const KEY_KINDS = ["key_added", "key_removed", "retyped"];

/** After such a wrapper comes the code's own wording. After any other comes data, such as a retrieved passage. */
const INSTRUCTION_WRAPPER = /remind|instruct|important|warning|notice|\bnote\b|\bsystem\b|\bhint\b/i;

const countWords = ({ text }: Phrase): number => text.match(/\p{L}{2,}/gu)?.length ?? 0;
const countLetters = ({ text }: Phrase): number => text.match(/\p{L}/gu)?.length ?? 0;
const hasUnspacedScript = ({ text }: Phrase): boolean => /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{3}/u.test(text);

/** One or two changed words are a value, such as a name. */
const isSentence = (phrase: Phrase): boolean => countWords(phrase) > 2 || hasUnspacedScript(phrase);

/** Whether a search for the phrase would find few lines. "of" and "is the" would find thousands. */
function isDistinctive(phrase: Phrase): boolean {
  if (phrase.isWrapper) return countLetters(phrase) >= 3 || hasUnspacedScript(phrase);
  if (hasUnspacedScript(phrase)) return true;
  // A single word in lower case is as likely part of a value, such as a month in French.
  return countWords(phrase) > 1 ? countLetters(phrase) >= 7 : /^[\p{Lu}(]/u.test(phrase.text) && countLetters(phrase) >= 4;
}

/** Shortens a phrase to whole words from one of its ends. */
function shorten({ text }: Phrase, keep: "start" | "end"): string {
  // Code often adds the marks of a heading itself.
  const words = text.replace(/^#+ /, "").split(" ");
  const kept = keep === "start" ? words.slice(0, MAX_WORDS) : words.slice(-MAX_WORDS);
  const characters = [...kept.join(" ")];
  return (keep === "start" ? characters.slice(0, MAX_LENGTH) : characters.slice(-MAX_LENGTH)).join("").trim();
}

/** The template around the first changes: the words that lead up to each, the heading over it, or else what follows it. */
function findWordsBeside({ phrases, changes }: PhrasedSide): string[] {
  const fixed = phrases.filter((phrase) => !phrase.isChanged && isDistinctive(phrase));
  return changes.slice(0, MAX_PHRASES).flatMap(({ start, end, line }) => {
    const earlier = fixed.filter((phrase) => phrase.end <= start);
    const later = fixed.filter((phrase) => phrase.start >= end && !phrase.isLikelyData && !phrase.text.startsWith("</"));
    const isTemplate = (phrase: Phrase): boolean => phrase.isWrapper || !phrase.isLikelyData;
    const before =
      earlier.findLast((phrase) => phrase.line === line && isTemplate(phrase)) ??
      earlier.findLast((phrase) => phrase.isWrapper && !phrase.isLikelyData) ??
      earlier.findLast(isTemplate);
    const isEnough = before?.line === line && countWords(before) > 1;
    const after = isEnough ? undefined : later.find((phrase) => phrase.line === line || before === undefined || phrase.isWrapper);
    return [...(before ? [shorten(before, "end")] : []), ...(after ? [shorten(after, "start")] : [])];
  });
}

const listChangedPhrases = ({ phrases }: PhrasedSide): Phrase[] =>
  phrases.filter((phrase) => phrase.isChanged && isDistinctive(phrase));

/** In a script without spaces, the diff takes a value and the words around it as one changed word. */
function findUnspacedWords(now: PhrasedSide, was: PhrasedSide): string[] {
  const kept = listChangedPhrases(now).find(
    (phrase) => hasUnspacedScript(phrase) && was.phrases.some(({ text }) => text === phrase.text),
  );
  return kept ? [shorten(kept, "end")] : [];
}

/** The wrappers on a passage's first and last lines. A closing tag adds nothing to its opening tag. */
function findWrappers(side: PhrasedSide): Phrase[] {
  const changed = side.phrases.filter(({ isChanged }) => isChanged);
  const firstLine = changed[0]?.line;
  const wrappers = listChangedPhrases(side).filter(({ isWrapper, isLikelyData }) => isWrapper && !isLikelyData);
  const opening = wrappers.find(({ line }) => line === firstLine);
  const closing = wrappers.find((phrase) => phrase === changed.at(-1) && phrase !== opening);
  const isRedundant = opening !== undefined && closing?.text.startsWith("</");
  return [opening, isRedundant ? undefined : closing].filter((phrase) => phrase !== undefined);
}

/** A passage's wrappers, and its first words unless a wrapper marks them as data. */
function findPassageWords(side: PhrasedSide): string[] {
  const wrappers = findWrappers(side);
  const isInstruction = wrappers.some(({ text }) => INSTRUCTION_WRAPPER.test(text));
  const opening = listChangedPhrases(side).find(
    (phrase) => !wrappers.includes(phrase) && isSentence(phrase) && (isInstruction || !phrase.isLikelyData),
  );
  const phrases = opening && (isInstruction || wrappers.length === 0) ? [...wrappers, opening] : wrappers;
  return phrases.map((phrase) => shorten(phrase, "start"));
}

const findWrapperWords = (side: PhrasedSide): string[] => findWrappers(side).map((phrase) => shorten(phrase, "start"));

/** A cut can fall inside a word, so a placeholder's phrases that the old text has too are not the code's. */
function findPlaceholderWords(now: PhrasedSide, was: PhrasedSide): string[] {
  return listChangedPhrases(now)
    .filter(
      ({ text, isLikelyData }, index) => !(isLikelyData && index > 0) && !was.phrases.some((old) => old.text.includes(text)),
    )
    .slice(0, 2)
    .map((phrase) => shorten(phrase, "start"));
}

/** A tool's name is the label of a changed field, as in "‹search› description: ", or a field of its whole definition. */
function findToolNames({ segments }: ShownChange): string[] {
  return segments.flatMap((segment) => {
    if (!("text" in segment)) return [];
    const pattern = segment.kind === "key" ? /‹([\w.-]+)›/g : /^ {2}"name": "([\w.-]+)"/gm;
    return [...segment.text.matchAll(pattern)].flatMap(([, name]) => name ?? []);
  });
}

/** The last key of each changed field, as "limit" in "input.limit: ". */
function findChangedKeys({ segments }: ShownChange): string[] {
  return segments.flatMap(
    (segment) => (segment.kind === "key" && /(?:^|[\s.])([a-z_][\w-]{2,}): $/i.exec(segment.text)?.[1]) || [],
  );
}

function findWordsOfChange({ cause, kind }: SearchedFinding, change: ShownChange): string[] {
  // Text that only moved is shown as unchanged, but all of it is the passage to look for.
  const segments = change.segments.map(
    (segment): Segment => (change.kind === "moved" && segment.kind === "same" ? { ...segment, kind: "removed" } : segment),
  );
  const was = splitIntoPhrases(segments, "removed");
  const now = splitIntoPhrases(segments, "added");
  if (change.part === "tools") {
    const isReworded = change.kind === "changed" && !WORDLESS_KINDS.includes(kind);
    return [...findToolNames(change), ...(isReworded ? findWordsBeside(now) : [])];
  }
  if (WORDLESS_KINDS.includes(kind)) return [];
  if (REDACTION_KINDS.includes(kind)) return findPlaceholderWords(now, was);
  if (kind === "substituted") return findWrapperWords(now);
  if (KEY_KINDS.includes(kind)) return findChangedKeys(change);
  if (VALUE_KINDS.includes(kind)) return [...findUnspacedWords(now, was), ...findWordsBeside(now)];
  if (change.part === "system") return [...findPassageWords(now), ...findWordsBeside(now), ...findPassageWords(was)];
  if (cause === "history_summarised") return findPassageWords(now).slice(0, 1);
  if (PLACEHOLDER_KINDS.includes(kind) || PLACEHOLDER_CAUSES.includes(cause)) {
    // A note that was cut off the end of a message is the code's too.
    const placeholder = findPlaceholderWords(now, was);
    const wasWritten = cause === "first_message_changed" || cause === "message_edited";
    return placeholder.length === 0 && wasWritten ? findWrapperWords(was) : placeholder;
  }
  if (PASSAGE_CAUSES.includes(cause)) return [...findPassageWords(was), ...findPassageWords(now)];
  if (PASSAGE_KINDS.includes(kind)) return [...findPassageWords(now), ...findPassageWords(was)];
  const wrappers = [...findWrapperWords(now), ...findWrapperWords(was)];
  if (cause === "message_edited" && wrappers.length === 0) return findPlaceholderWords(now, was);
  return cause === "first_message_changed" ? [...wrappers, ...findWordsBeside(now)] : wrappers;
}

/** For a finding about a setting, the setting's name: "budget_tokens" for `thinking.budget_tokens`. */
function findSettingName(path: string | null): string[] {
  if (!path || /^(messages|system|tools|model)\b/.test(path)) return [];
  return path
    .split(".")
    .filter((key) => /^[a-z_]+$/.test(key) && key !== "type")
    .slice(-1);
}

/** Returns up to three fixed strings, best first. `changes` are the finding's own, with secrets masked. */
export function findSearchWords(finding: SearchedFinding, changes: ShownChange[]): string[] {
  if (finding.madeBy === "gateway") return [];
  if (!finding.isClientEdit && finding.cause !== "cache_prefix_varies") return findSettingName(finding.path);
  const quotable = changes.filter(({ showsThinking }) => !showsThinking).slice(0, MAX_CHANGES);
  const words = quotable.flatMap((change) => findWordsOfChange(finding, change));
  return [...new Set(words)].slice(0, MAX_PHRASES);
}
