import { asObject, asString, isObject, type Json } from "@/lib/base/json";
import { excerpt } from "@/lib/base/words";
import { maskMedia, readableText } from "@/lib/log/content-text";
import { isThinking, LONGEST_TOOL_NAME, toolNameOf } from "@/lib/model/blocks";
import { shortSignature } from "./signature-diff";
import { rowsOf, segmentsOf } from "./value-diff";
import { type Segment, unchanged, whole, wordDiff } from "./word-diff";

/** Chooses how to show the two sides of a change, so that the difference is what stands out. */

interface Shown {
  role: string;
  value: Json;
}

const typeOf = ({ value }: Shown): string => excerpt(asString(asObject(value).type) ?? "", 40);
const masked = ({ value }: Shown): Json => JSON.parse(JSON.stringify(value, maskMedia));
const identityOf = ({ role, value }: Shown): string => `${role} ${JSON.stringify(value)}`;

function textOf({ value }: Shown): string {
  const block = asObject(value);
  if (isThinking(value)) {
    const signature = asString(block.signature ?? block.data);
    const words = block.type === "thinking" ? `${(asString(block.thinking) ?? "(no text)") || "(empty)"}\n` : "";
    return `${words}signature: ${signature === null ? "(absent)" : shortSignature(signature)}`;
  }
  // A tool's name goes first, where no cut can take it.
  const text = readableText(isObject(value) && "name" in value ? { type: value.type, name: value.name, ...value } : value);
  return text.trim() === "" ? "(empty)" : text;
}

/** Enough to tell a block from its neighbours. */
function summaryOf(shown: Shown): string {
  const { id, tool_use_id, text, signature, data } = asObject(shown.value);
  const own = isThinking(shown.value)
    ? shortSignature(asString(signature ?? data) ?? "")
    : (asString(id ?? tool_use_id ?? text) ?? textOf(shown));
  return `‹${typeOf(shown) || excerpt(shown.role, 20)}› ${excerpt(own, 40)}`;
}

/** Each block stands under its type where its bounds, type or role may be the change. */
function labellerOf(all: Shown[]): (shown: Shown) => string {
  const byRole = all.some(({ role }) => role !== all[0]?.role);
  return (shown) => {
    const text = textOf(shown);
    const label = [byRole && excerpt(shown.role, 20), typeOf(shown)].filter(Boolean).join(" ");
    return label && (all.length > 1 || text === "(empty)" || isThinking(shown.value)) ? `‹${label}› ${text}` : text;
  };
}

function isSameSet(before: string[], after: string[]): boolean {
  const sorted = after.toSorted();
  return before.toSorted().every((identity, index) => identity === sorted[index]);
}

/** What tells the rows of one block or tool from another's. */
function nameOf(shown: Shown, several: boolean): string {
  if (shown.role === "tool") return `‹${excerpt(toolNameOf(asObject(shown.value)), LONGEST_TOOL_NAME)}›`;
  return several ? `‹${typeOf(shown) || excerpt(shown.role, 20)}›` : "";
}

/** For sides with as many blocks. Null where a block cannot be held against the one in its place. */
function blockByBlock(before: Shown[], after: Shown[]): Segment[] | null {
  const [old = [], current = []] = [before, after].map((side) => side.map(identityOf));
  if (old.every((identity, index) => identity === current[index])) return unchanged(before.map(labellerOf(before)).join("\n"));
  if (isSameSet(old, current)) {
    const differing = (side: Shown[]): string =>
      side.flatMap((shown, at) => (old[at] === current[at] ? [] : summaryOf(shown))).join("\n");
    return [...whole("removed", differing(before)), ...whole("added", differing(after))];
  }
  const pairs = before.map((shown, index): [Shown, Shown] => [shown, after[index] ?? shown]);
  if (pairs.some(([a, b]) => a.role !== b.role || (a.role !== "tool" && typeOf(a) !== typeOf(b)))) return null;
  const rows = pairs.flatMap(([a, b]) => rowsOf(masked(a), masked(b), nameOf(a, pairs.length > 1)));
  return rows.length > 0 ? segmentsOf(rows) : null;
}

/** Blocks that both sides have at their ends stay whole, though the words of another may begin alike. */
function asText(before: Shown[], after: Shown[]): Segment[] {
  const labelled = labellerOf([...before, ...after]);
  const [old, current] = [before.map(labelled), after.map(labelled)];
  const shorter = Math.min(old.length, current.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === current[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === current.at(-1 - tail)) tail++;
  const middle = (texts: string[]): string => texts.slice(head, texts.length - tail).join("\n");
  const [lead, trail] = [
    [...old.slice(0, head), ""],
    ["", ...old.slice(old.length - tail)],
  ];
  return wordDiff(middle(old), middle(current), lead.join("\n"), trail.join("\n"));
}

export function contentDiff(before: Shown[], after: Shown[]): Segment[] {
  return (before.length === after.length && before.length > 0 && blockByBlock(before, after)) || asText(before, after);
}
