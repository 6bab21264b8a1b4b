import { asObject, asString, isObject, type Json } from "@/lib/base/json";
import { toExcerpt } from "@/lib/base/words";
import { maskMedia, toReadableText } from "@/lib/log/content-text";
import { getToolName, isThinking, LONGEST_TOOL_NAME } from "@/lib/model/blocks";
import { abbreviateSignature } from "./signature-diff";
import { joinDiffRows, listDiffRows } from "./value-diff";
import { diffWords, type Segment, showUnchanged, showWhole } from "./word-diff";

/** Chooses how to show the two sides of a change to a person, so that the difference is what stands out. */

interface ShownValue {
  role: string;
  value: Json;
}

const getType = ({ value }: ShownValue): string => toExcerpt(asString(asObject(value).type) ?? "", 40);
const maskValue = ({ value }: ShownValue): Json => JSON.parse(JSON.stringify(value, maskMedia));
const getIdentity = ({ role, value }: ShownValue): string => `${role} ${JSON.stringify(value)}`;

function formatValue({ value }: ShownValue): string {
  const block = asObject(value);
  if (isThinking(value)) {
    const signature = asString(block.signature ?? block.data);
    const words = block.type === "thinking" ? `${(asString(block.thinking) ?? "(no text)") || "(empty)"}\n` : "";
    return `${words}signature: ${signature === null ? "(absent)" : abbreviateSignature(signature)}`;
  }
  // A tool's name goes first, so that shortening the text never removes it.
  const text = toReadableText(isObject(value) && "name" in value ? { type: value.type, name: value.name, ...value } : value);
  return text.trim() === "" ? "(empty)" : text;
}

/** A short label that tells a block from its neighbours, such as `‹tool_use› toolu_01A`. */
function summarise(shown: ShownValue): string {
  const { id, tool_use_id, text, signature, data } = asObject(shown.value);
  const identifier = isThinking(shown.value)
    ? abbreviateSignature(asString(signature ?? data) ?? "")
    : (asString(id ?? tool_use_id ?? text) ?? formatValue(shown));
  return `‹${getType(shown) || toExcerpt(shown.role, 20)}› ${toExcerpt(identifier, 40)}`;
}

/**
 * Returns a formatter that puts `‹type›` before a block wherever the change could be in the blocks' boundaries, types or roles.
 */
function createLabeller(all: ShownValue[]): (shown: ShownValue) => string {
  const byRole = all.some(({ role }) => role !== all[0]?.role);
  return (shown) => {
    const text = formatValue(shown);
    const label = [byRole && toExcerpt(shown.role, 20), getType(shown)].filter(Boolean).join(" ");
    return label && (all.length > 1 || text === "(empty)" || isThinking(shown.value)) ? `‹${label}› ${text}` : text;
  };
}

function isSameSet(before: string[], after: string[]): boolean {
  const sorted = after.toSorted();
  return before.toSorted().every((identity, index) => identity === sorted[index]);
}

/** The label that tells the rows of one block or tool from those of another. */
function getRowPrefix(shown: ShownValue, isOneOfSeveral: boolean): string {
  if (shown.role === "tool") return `‹${toExcerpt(getToolName(asObject(shown.value)), LONGEST_TOOL_NAME)}›`;
  return isOneOfSeveral ? `‹${getType(shown) || toExcerpt(shown.role, 20)}›` : "";
}

/** For two sides with equally many blocks. Null if some block cannot be compared with the block at the same index. */
function diffBlockByBlock(before: ShownValue[], after: ShownValue[]): Segment[] | null {
  const old = before.map(getIdentity);
  const current = after.map(getIdentity);
  if (old.every((identity, index) => identity === current[index]))
    return showUnchanged(before.map(createLabeller(before)).join("\n"));
  // Only the order changed, so the blocks are named and not diffed.
  if (isSameSet(old, current)) {
    const summariseMoved = (side: ShownValue[]): string =>
      side.flatMap((shown, index) => (old[index] === current[index] ? [] : summarise(shown))).join("\n");
    return [...showWhole("removed", summariseMoved(before)), ...showWhole("added", summariseMoved(after))];
  }
  const pairs = before.map((shown, index): [ShownValue, ShownValue] => [shown, after[index] ?? shown]);
  if (pairs.some(([a, b]) => a.role !== b.role || (a.role !== "tool" && getType(a) !== getType(b)))) return null;
  const rows = pairs.flatMap(([a, b]) => listDiffRows(maskValue(a), maskValue(b), getRowPrefix(a, pairs.length > 1)));
  return rows.length > 0 ? joinDiffRows(rows) : null;
}

/** Diffs the sides as text. Equal blocks at the start and end are set aside first, so that the word diff cannot cut into them. */
function diffAsText(before: ShownValue[], after: ShownValue[]): Segment[] {
  const label = createLabeller([...before, ...after]);
  const old = before.map(label);
  const current = after.map(label);
  const shorter = Math.min(old.length, current.length);
  let head = 0;
  while (head < shorter && old[head] === current[head]) head++;
  let tail = 0;
  while (head + tail < shorter && old.at(-1 - tail) === current.at(-1 - tail)) tail++;
  const joinMiddle = (texts: string[]): string => texts.slice(head, texts.length - tail).join("\n");
  const leading = [...old.slice(0, head), ""].join("\n");
  const trailing = ["", ...old.slice(old.length - tail)].join("\n");
  return diffWords(joinMiddle(old), joinMiddle(current), leading, trailing);
}

export function diffContent(before: ShownValue[], after: ShownValue[]): Segment[] {
  const isOneForOne = before.length === after.length && before.length > 0;
  const segments = isOneForOne ? diffBlockByBlock(before, after) : null;
  return segments ?? diffAsText(before, after);
}
