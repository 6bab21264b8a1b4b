import { asObject, type Json } from "@/lib/base/json";
import { areSameTools, type SystemPrompt, type Tool, type ToolList } from "../read/setup";
import { align } from "./align";
import { type Change, type ChangedContent, findFirstDifference, mayBeSame } from "./change";

/** How `system` and `tools` differ between two requests. */

const IN_SYSTEM = { cause: "system_changed", part: "system", messageIndex: -1 } as const;

export function systemChanges(before: SystemPrompt, after: SystemPrompt): Change[] {
  if (before.hash === after.hash) return [];
  const [earlier, later] = [before.read(), after.read()];
  const block = ({ value }: { value: Json }): ChangedContent => ({ role: "system", read: () => value });
  const keyOf = ({ value }: { value: Json }): string => JSON.stringify(value);
  const { hunks } = align(earlier, later, keyOf);
  if (earlier.map(keyOf).sort().join() === later.map(keyOf).sort().join()) {
    return hunks
      .flatMap(({ removed }) => removed)
      .map((old): Change => {
        const move = { from: old.path, to: later.find((current) => keyOf(current) === keyOf(old))?.path ?? old.path };
        const [before, after] = [[block(old)], [block(old)]];
        return { ...IN_SYSTEM, kind: "moved", path: old.path, move, before, after, masked: false };
      });
  }
  return hunks.map(({ removed, added, start }) => {
    const kind = removed.length === 0 ? "added" : added.length === 0 ? "removed" : "changed";
    const place = later[start]?.path ?? (later.length > 0 && later[0]?.path !== "system" ? `system.${later.length}` : "system");
    const inText =
      kind === "changed" && place !== "system" && asObject(removed[0]?.value).text !== asObject(added[0]?.value).text;
    const [old, current] = [removed.map(block), added.map(block)];
    return {
      ...IN_SYSTEM,
      kind,
      path: inText ? `${place}.text` : place,
      before: old,
      after: current,
      masked: (before.masked || after.masked) && mayBeSame(old, current),
    };
  });
}

/** `named` lists the deferred tools that count. */
export function toolChanges(before: ToolList, after: ToolList, named: readonly string[]): Change[] {
  if (areSameTools(before, after, named)) return [];
  const counts = (tool: Tool): boolean => !tool.deferred || named.includes(tool.name);
  const onlyIn = (list: ToolList, other: ToolList): Tool[] => {
    const hashes = new Set(other.tools.map((tool) => tool.hash));
    return list.tools.filter((tool) => counts(tool) && !hashes.has(tool.hash));
  };
  const change = (old: Tool | undefined, current: Tool | undefined): Change => {
    const inside = old && current ? findFirstDifference(before.read(old), after.read(current)) : [];
    const was = old ? [{ role: "tool", read: () => before.read(old) }] : [];
    const is = current ? [{ role: "tool", read: () => after.read(current) }] : [];
    const index = current?.index ?? Math.min(old?.index ?? 0, after.tools.length);
    return {
      cause: "tools_changed",
      part: "tools",
      kind: !old ? "added" : !current ? "removed" : "changed",
      path: after.tools.length === 0 ? "tools" : ["tools", index, ...inside].join("."),
      messageIndex: -1,
      before: was,
      after: is,
      masked: before.nameless || after.nameless || ((before.masked || after.masked) && mayBeSame(was, is)),
    };
  };
  const arrived = onlyIn(after, before);
  const gone = onlyIn(before, after).filter((old) => !arrived.some((tool) => tool.name === old.name));
  return [
    ...arrived.map((tool) => change(before.byName.get(tool.name), tool)),
    ...gone.map((old) => change(old, after.byName.get(old.name))),
  ];
}
