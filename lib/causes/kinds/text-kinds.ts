import type { Change } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { Field } from "@/lib/analysis/diff/field-diff";
import { onlyLostWords, replacementsIn } from "@/lib/analysis/diff/replacements";
import type { Json } from "@/lib/base/json";
import { capitalised, excerpt } from "@/lib/base/words";
import { keepEdit, storeAsSent } from "../fixes/shared";
import type { Edit, Kind, Remedy } from "../rule";
import { everyChange, moveKinds, passKinds } from "./content-kinds";
import { MAX_EXCISED } from "./secrets";
import { withoutDates, withoutTimes } from "./times";

/** The kinds that all edits in place share. */

const ID =
  /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![a-z0-9])(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])[a-z0-9]{6,64}(?![a-z0-9])/gi;

type Test = (text: ChangedText, change: Change) => boolean;

/** The two texts are equal once `blind` has been over them, so they differ in that way only. */
function only(blind: (text: string) => string): Test {
  return ({ oldLines, newLines }) => blind(oldLines) === blind(newLines);
}

const inWhitespace = only((text) => text.replace(/\s/g, ""));
const isResplit: Test = (text, change) => change.before.length !== change.after.length && inWhitespace(text, change);
const muchShorter = ({ before, after }: ChangedText): boolean => after.length <= before.length * 0.8;
const keepsEnds = ({ after, kept }: ChangedText): boolean => kept >= Math.min(40, after.length / 2);
const isPlaceholder = ({ after }: ChangedText): boolean => /^[[<(][^\n"]*[\]>)]$/.test(after);
const keepsLine = ({ before, after }: ChangedText): boolean =>
  after.split("\n").some((line) => line.trim() && before.split("\n").includes(line));
const isCleared: Test = (text) =>
  text.after === "" ||
  (text.after.length <= 120 && (muchShorter(text) || isPlaceholder(text)) && !keepsEnds(text) && !keepsLine(text));
const isShortened: Test = (text) => text.kept === text.after.length || (muchShorter(text) && keepsEnds(text));
const isExcised: Test = ({ before, after }) =>
  !before.startsWith(after) &&
  !before.endsWith(after) &&
  before.length - after.length <= MAX_EXCISED &&
  onlyLostWords(before, after);
const isRespelled: Test = ({ before, after }) => {
  const found = replacementsIn(before, after) ?? [];
  const [first] = found;
  return (
    found.length > 1 && found.every(({ from, to }) => from.replace(/\W/g, "") === first?.from.replace(/\W/g, "") && to !== "")
  );
};

const typeOf = (value: Json | undefined): string => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const isKeyed = ({ keys }: Field): boolean => !/^\d+$/.test(keys.at(-1) ?? "0") && keys.join() !== "content";
const inKeys =
  (holds: (field: Field) => boolean): Test =>
  ({ fields }) =>
    fields.length > 0 && fields.every((field) => isKeyed(field) && holds(field));

/**
 * An accident says nothing new, so there is nothing to tell the model. A few words that are taken out may be a secret,
 * which no fix may put back. The cause's own fix serves the rest, unless it has one for a removed block or a cut for size.
 */
type Nature = "accident" | "excision" | "removal" | "size";

/** The first that fits every change names the edit. */
const KINDS: [id: string, label: string, is: Test, nature?: Nature][] = [
  ["added", "A block was added to %", (_, { kind }) => kind === "added"],
  ["removed", "A block of % was removed", (_, { kind }) => kind === "removed", "removal"],
  ["key_added", "% gained a key", inKeys(({ before }) => before === undefined)],
  ["key_removed", "% lost a key", inKeys(({ after }) => after === undefined)],
  [
    "retyped",
    "A value in % changed its type",
    inKeys(({ before, after }) => before !== undefined && after !== undefined && typeOf(before) !== typeOf(after)),
  ],
  ["call_renamed", "A tool call in % was renamed", (_, { path }) => /^messages\.\d+\.content\.\d+\.name$/.test(path), "accident"],
  ["line_ends", "The line ends in % changed", only((text) => text.replace(/\r\n?/g, "\n")), "accident"],
  ["resplit", "The text of % was split into other blocks", isResplit, "accident"],
  ["whitespace", "Whitespace inside % changed", inWhitespace, "accident"],
  ["unicode", "The Unicode form of % changed", only((text) => text.normalize()), "accident"],
  [
    "invisible",
    "Invisible characters in % changed",
    only((text) => text.replace(/[\p{Cf}\p{Cc}\p{Cs}\uFFFD\s]/gu, "")),
    "accident",
  ],
  ["date", "The date in % changed", only(withoutDates)],
  ["clock", "The time in % changed", only(withoutTimes)],
  ["id", "An id in % changed", only((text) => text.replace(ID, "#"))],
  ["counter", "A counter or other number in % changed", only((text) => text.replace(/\d[\d,.]*/g, "#"))],
  ["reordered", "The lines of % changed order", only((text) => text.split("\n").sort().join("\n")), "accident"],
  ["extended", "Text was added to %", ({ kept, before }) => kept === before.length],
  ["excised", "Text was taken out of %", isExcised, "excision"],
  ["replaced_throughout", "A few characters were substituted throughout %", isRespelled],
  ["cleared", "% was replaced by a short text", isCleared, "size"],
  ["shortened", "% was shortened", (text, change) => isShortened(text, change) || isCleared(text, change), "size"],
  ["reworded", "% changed", () => true],
];

/** The kinds of a value that is rendered anew. Each new value supersedes the last. */
export const STAMP_KINDS = ["date", "clock", "id", "counter"];

/** The keys that differ, where they are the log's own or say more than "its text". */
function keysOf({ change, textOf }: Edit): string {
  const paths = textOf(change).fields.map(({ keys }) => (keys[0] === "input" ? keys.slice(1) : keys).join("."));
  const named = paths.filter((path) => !/^(content(\.\d+)?(\.text)?|text|)$/.test(path));
  const shown = named.slice(0, 3).map((path) => `\`${excerpt(path.replaceAll("`", "'"), 60)}\``);
  return [...shown, ...(named.length > 3 ? [`and ${named.length - 3} more`] : [])].join(", ");
}

function particulars(id: string, edit: Edit): string {
  const [field] = edit.textOf(edit.change).fields;
  const types = id === "retyped" && field ? `from ${typeOf(field.before)} to ${typeOf(field.after)}` : "";
  const said = [keysOf(edit), types].filter(Boolean).join(", ");
  return said && ` (${said})`;
}

interface Own {
  fixes?: Partial<Record<Nature, (edit: Edit) => Remedy>>;
  /** In place of some kinds' sentences. */
  labels?: Record<string, string>;
  /** A closer name for what one edit changed. */
  closer?(edit: Edit): string | null;
}

const accident = (edit: Edit): Remedy =>
  storeAsSent(edit, "Store the text exactly as it was first sent and send that copy: do not render or normalise it again.");

const excision = (edit: Edit): Remedy =>
  keepEdit(
    edit,
    "A deliberate removal stays, and all thinking after it must go. If it was not meant, store the text as it was sent and resend that copy.",
  );

/** `what` names the text that was edited. */
export function textKinds(what: string, { fixes = {}, labels = {}, closer }: Own = {}): Kind<Edit>[] {
  const own = KINDS.map(([id, sentence, is, nature]): Kind<Edit> => {
    const about = (thing: string): string => labels[id] ?? capitalised(sentence.replace("%", thing));
    return {
      id,
      is: everyChange((change, { textOf }) => is(textOf(change), change)),
      label: about(what),
      // Whether a result is cut short or cleared can depend on its length alone.
      absorbs: nature === "size" ? ["cleared", "shortened"] : undefined,
      makesRoom: nature && fixes[nature] && "clears_content",
      say: (edit) => about(closer?.(edit) ?? what) + particulars(id, edit),
      fix: nature && { accident, excision, ...fixes }[nature],
    };
  });
  return [...moveKinds(what), ...passKinds(what), ...own];
}
