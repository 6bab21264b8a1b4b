import type { Analysis } from "@/lib/analysis/analysis";
import { addOccurrence, createFinding, type Finding } from "@/lib/analysis/blame/findings";
import { type Change, type ChangedContent, getChangeKind } from "@/lib/analysis/diff/change";
import { asObject } from "@/lib/base/json";
import type { Cause } from "@/lib/causes/causes";
import type { ComparedBlock, Divergence } from "@/lib/cost/cache/divergence";
import { type CacheFault, describeFault } from "@/lib/cost/cache/faults";
import { formatPointPath, IN_SYSTEM, IN_TOOLS } from "@/lib/cost/cache/prompt";
import { getToolName } from "@/lib/model/blocks";

/**
 * Turns a fault that the cache model found into a finding. Such a fault can span any number of conversations, so it is one
 * finding for the whole log. It has one occurrence, at its first request, and stands in that request's conversation.
 */

const MAX_TOOL_CHANGES = 3;
const IN_TOOL_LIST = { cause: "tools_changed", part: "tools", messageIndex: -1, masked: false } as const;

const nameTool = ({ value }: ComparedBlock): string => getToolName(asObject(value));
const toContent = (role: string, { value }: Pick<ComparedBlock, "value">): ChangedContent => ({ role, read: () => value });
const toSortedText = ({ text }: ComparedBlock): string => [...text].sort().join("");

/** If the tools differ only in order, the one change has the path `tools`, and shows their names or the first schema that differs. */
function diffToolBlocks({ before, after }: Divergence): Change[] {
  const findNamesake = (tool: ComparedBlock, list: ComparedBlock[]): ComparedBlock | undefined =>
    list.find((other) => nameTool(other) === nameTool(tool));
  const pairs = [
    ...after.map((tool) => ({ old: findNamesake(tool, before), current: tool })),
    ...before.flatMap((tool) => (findNamesake(tool, after) ? [] : { old: tool, current: undefined })),
  ];
  const differing = pairs.filter(({ old, current }) => old?.text !== current?.text);
  const changed = differing.filter(({ old, current }) => !old || !current || toSortedText(old) !== toSortedText(current));
  if (changed.length === 0) {
    const toText = (text: string): ChangedContent[] => [toContent("tool", { value: { type: "text", text } })];
    const oldText = differing[0]?.old?.text ?? before.map(nameTool).join(", ");
    const newText = differing[0]?.current?.text ?? after.map(nameTool).join(", ");
    return [{ ...IN_TOOL_LIST, kind: "changed", path: "tools", before: toText(oldText), after: toText(newText) }];
  }
  return changed.slice(0, MAX_TOOL_CHANGES).map(({ old, current }) => {
    const sides = { before: old ? [toContent("tool", old)] : [], after: current ? [toContent("tool", current)] : [] };
    return {
      ...IN_TOOL_LIST,
      kind: getChangeKind(sides.before, sides.after),
      path: `tools.${(current ?? old)?.block}`,
      ...sides,
    };
  });
}

function toChanges(divergence: Divergence): Change[] {
  const [old] = divergence.before;
  const [current] = divergence.after;
  if (old?.message === IN_TOOLS || current?.message === IN_TOOLS) return diffToolBlocks(divergence);
  if (!old || !current) return [];
  const getRole = ({ message }: ComparedBlock): string => (message === IN_SYSTEM ? "system" : "user");
  const place =
    current.message === IN_SYSTEM
      ? ({ cause: "system_changed", part: "system", messageIndex: -1 } as const)
      : ({ cause: "first_message_changed", part: "messages", messageIndex: 0 } as const);
  const sides = { before: [toContent(getRole(old), old)], after: [toContent(getRole(current), current)] };
  return [{ ...place, kind: "changed", path: formatPointPath(current), masked: false, ...sides }];
}

/** The fault's first request must be in the analysis. */
export function toCacheFinding(fault: CacheFault, { requests }: Analysis): Finding<Cause> {
  const [{ cause, use, divergence }] = fault.sites;
  const exchange = requests.find((request) => request.exchange.logged === use.request.logged)?.exchange;
  if (!exchange) throw new Error(`The first request of a ${cause} fault is not in this analysis.`);
  const detail = describeFault(fault);
  const changes = divergence ? toChanges(divergence) : [];
  const path = changes[0]?.path ?? detail.markers.at(-1)?.path ?? null;
  const finding = createFinding<Cause>(cause, "note");
  addOccurrence(finding, { exchange, path, changes }, detail);
  return finding;
}
