import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { collectObjects } from "@/lib/model/blocks";
import { listToolChanges, listVisibleBlocks } from "./conversation";

/**
 * The tools that the model can call at the end of a request, by name. A deferred tool counts once something references it, and
 * mid-conversation additions and removals apply. Server tools, which have no schema, are left out.
 */
export function listOfferedTools(body: JsonObject): Map<string, JsonObject> {
  const declared = new Map(asArray(body.tools).map((tool) => [asObject(tool).name, asObject(tool)]));
  const offered = new Map([...declared].filter(([, tool]) => !tool.defer_loading));
  const offer = (tool: JsonObject | undefined): unknown => tool && offered.set(tool.name, tool);
  for (const sent of listVisibleBlocks(body)) {
    for (const { type, tool } of listToolChanges(sent)) {
      const { name, definition } = asObject(tool);
      if (isObject(definition)) declared.set(definition.name, definition);
      if (type === "tool_removal") offered.delete(name);
      else offer(isObject(definition) ? definition : declared.get(name));
    }
    if (sent.block.type !== "tool_result") continue;
    for (const { type, tool_name } of collectObjects(sent.block)) if (type === "tool_reference") offer(declared.get(tool_name));
  }
  return new Map([...offered].flatMap(([name, tool]) => (isObject(tool.input_schema) ? [[String(name), tool]] : [])));
}
