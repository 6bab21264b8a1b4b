import { asObject, type Json } from "@/lib/base/json";
import { areSameTools, type SystemPrompt, type Tool, type ToolList } from "../read/setup";
import { align } from "./align";
import { type Change, type ChangedContent, findFirstDifference, getChangeKind, mayBeSame } from "./change";

/** Diffs `system` and `tools` between two requests. */

const IN_SYSTEM = { cause: "system_changed", part: "system", messageIndex: -1 } as const;

export function diffSystems(before: SystemPrompt, after: SystemPrompt): Change[] {
  if (before.hash === after.hash) return [];
  const earlier = before.read();
  const later = after.read();
  const toContent = ({ value }: { value: Json }): ChangedContent => ({ role: "system", read: () => value });
  const getKey = ({ value }: { value: Json }): string => JSON.stringify(value);
  const { hunks } = align(earlier, later, getKey);
  const isOnlyReordered = earlier.map(getKey).sort().join() === later.map(getKey).sort().join();
  if (isOnlyReordered) {
    return hunks
      .flatMap(({ removed }) => removed)
      .map((old): Change => {
        const move = { from: old.path, to: later.find((current) => getKey(current) === getKey(old))?.path ?? old.path };
        return {
          ...IN_SYSTEM,
          kind: "moved",
          path: old.path,
          move,
          before: [toContent(old)],
          after: [toContent(old)],
          masked: false,
        };
      });
  }
  const isList = later.length > 0 && later[0]?.path !== "system";
  const pathAfterLast = isList ? `system.${later.length}` : "system";
  return hunks.map(({ removed, added, start }) => {
    const kind = getChangeKind(removed, added);
    const path = later[start]?.path ?? pathAfterLast;
    const isInText =
      kind === "changed" && path !== "system" && asObject(removed[0]?.value).text !== asObject(added[0]?.value).text;
    const old = removed.map(toContent);
    const current = added.map(toContent);
    return {
      ...IN_SYSTEM,
      kind,
      path: isInText ? `${path}.text` : path,
      before: old,
      after: current,
      masked: (before.masked || after.masked) && mayBeSame(old, current),
    };
  });
}

/**
 * Tools are paired by name. A deferred tool is compared only if it is in `named`. A change to a tool that may be deferred is
 * masked, unless one list is empty: the API refuses a list in which every tool is deferred.
 */
export function diffTools(before: ToolList, after: ToolList, named: readonly string[]): Change[] {
  if (areSameTools(before, after, named)) return [];
  const isCompared = (tool: Tool): boolean => !tool.deferred || named.includes(tool.name);
  const isOneListEmpty = before.tools.length === 0 || after.tools.length === 0;
  const isSurelyCompared = (tool: Tool | undefined): boolean =>
    tool !== undefined && (!tool.mayBeDeferred || named.includes(tool.name) || isOneListEmpty);
  const listOnlyIn = (list: ToolList, other: ToolList): Tool[] => {
    const hashes = new Set(other.tools.map((tool) => tool.hash));
    return list.tools.filter((tool) => isCompared(tool) && !hashes.has(tool.hash));
  };
  const describeChange = (old: Tool | undefined, current: Tool | undefined): Change => {
    const keysInside = old && current ? findFirstDifference(before.read(old), after.read(current)) : [];
    const oldSide = old ? [{ role: "tool", read: () => before.read(old) }] : [];
    const newSide = current ? [{ role: "tool", read: () => after.read(current) }] : [];
    const index = current?.index ?? Math.min(old?.index ?? 0, after.tools.length);
    const mayBeIgnored = !isSurelyCompared(old) && !isSurelyCompared(current);
    const mayBeEqual = before.nameless || after.nameless || ((before.masked || after.masked) && mayBeSame(oldSide, newSide));
    return {
      cause: "tools_changed",
      part: "tools",
      kind: getChangeKind(oldSide, newSide),
      path: after.tools.length === 0 ? "tools" : ["tools", index, ...keysInside].join("."),
      messageIndex: -1,
      before: oldSide,
      after: newSide,
      masked: mayBeIgnored || mayBeEqual,
    };
  };
  const addedOrChanged = listOnlyIn(after, before);
  const removed = listOnlyIn(before, after).filter((old) => !addedOrChanged.some((tool) => tool.name === old.name));
  return [
    ...addedOrChanged.map((tool) => describeChange(before.byName.get(tool.name), tool)),
    ...removed.map((old) => describeChange(old, after.byName.get(old.name))),
  ];
}
