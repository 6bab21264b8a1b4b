import { asObject, asString, isObject, type Json } from "@/lib/base/json";
import { excerpt } from "@/lib/base/words";
import { maskMedia, readableText } from "@/lib/log/content-text";
import { isThinking, LONGEST_TOOL_NAME, toolNameOf } from "@/lib/model/blocks";
import { abbreviateSignature } from "./signature-diff";
import { joinDiffRows, listDiffRows } from "./value-diff";
import { diffWords, type Segment, showUnchanged, showWhole } from "./word-diff";

/** Chooses how to show the two sides of a change, so that the difference is what stands out. */

interface ShownValue {
  role: string;
  value: Json;
}

const getType = ({ value }: ShownValue): string => excerpt(asString(asObject(value).type) ?? "", 40);
const maskValue = ({ value }: ShownValue): Json => JSON.parse(JSON.stringify(value, maskMedia));
const getIdentity = ({ role, value }: ShownValue): string => `${role} ${JSON.stringify(value)}`;

function formatValue({ value }: ShownValue): string {
  const block = asObject(value);
  if (isThinking(value)) {
    const signature = asString(block.signature ?? block.data);
    const words = block.type === "thinking" ? `${(asString(block.thinking) ?? "(no text)") || "(empty)"}\n` : "";
    return `${words}signature: ${signature === null ? "(absent)" : abbreviateSignature(signature)}`;
  }
  // A tool's name goes first, where no cut can take it.
  const text = readableText(isObject(value) && "name" in value ? { type: value.type, name: value.name, ...value } : value);
  return text.trim() === "" ? "(empty)" : text;
}

/** Enough to tell a block from its neighbours. */
function summarise(shown: ShownValue): string {
  const { id, tool_use_id, text, signature, data } = asObject(shown.value);
  const own = isThinking(shown.value)
    ? abbreviateSignature(asString(signature ?? data) ?? "")
    : (asString(id ?? tool_use_id ?? text) ?? formatValue(shown));
  return `‹${getType(shown) || excerpt(shown.role, 20)}› ${excerpt(own, 40)}`;
}

/** Each block stands under its type where its bounds, type or role may be the change. */
function createLabeller(all: ShownValue[]): (shown: ShownValue) => string {
  const byRole = all.some(({ role }) => role !== all[0]?.role);
  return (shown) => {
    const text = formatValue(shown);
    const label = [byRole && excerpt(shown.role, 20), getType(shown)].filter(Boolean).join(" ");
    return label && (all.length > 1 || text === "(empty)" || isThinking(shown.value)) ? `‹${label}› ${text}` : text;
  };
}

function isSameSet(before: string[], after: string[]): boolean {
  const sorted = after.toSorted();
  return before.toSorted().every((identity, index) => identity === sorted[index]);
}

/** What tells the rows of one block or tool from another's. */
function getRowPrefix(shown: ShownValue, several: boolean): string {
  if (shown.role === "tool") return `‹${excerpt(toolNameOf(asObject(shown.value)), LONGEST_TOOL_NAME)}›`;
  return several ? `‹${getType(shown) || excerpt(shown.role, 20)}›` : "";
}

/** For sides with as many blocks. Null where a block cannot be held against the one in its place. */
function diffBlockByBlock(before: ShownValue[], after: ShownValue[]): Segment[] | null {
  const [old = [], current = []] = [before, after].map((side) => side.map(getIdentity));
  if (old.every((identity, index) => identity === current[index]))
    return showUnchanged(before.map(createLabeller(before)).join("\n"));
  if (isSameSet(old, current)) {
    const differing = (side: ShownValue[]): string =>
      side.flatMap((shown, at) => (old[at] === current[at] ? [] : summarise(shown))).join("\n");
    return [...showWhole("removed", differing(before)), ...showWhole("added", differing(after))];
  }
  const pairs = before.map((shown, index): [ShownValue, ShownValue] => [shown, after[index] ?? shown]);
  if (pairs.some(([a, b]) => a.role !== b.role || (a.role !== "tool" && getType(a) !== getType(b)))) return null;
  const rows = pairs.flatMap(([a, b]) => listDiffRows(maskValue(a), maskValue(b), getRowPrefix(a, pairs.length > 1)));
  return rows.length > 0 ? joinDiffRows(rows) : null;
}

/** Blocks that both sides have at their ends stay whole, though the words of another may begin alike. */
function diffAsText(before: ShownValue[], after: ShownValue[]): Segment[] {
  const labelled = createLabeller([...before, ...after]);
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
  return diffWords(middle(old), middle(current), lead.join("\n"), trail.join("\n"));
}

export function contentDiff(before: ShownValue[], after: ShownValue[]): Segment[] {
  return (before.length === after.length && before.length > 0 && diffBlockByBlock(before, after)) || diffAsText(before, after);
}
