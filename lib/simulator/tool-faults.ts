import { asArray, asObject, isObject, type JsonObject } from "@/lib/base/json";
import { collectObjects } from "@/lib/model/blocks";
import { listRequestBlocks, listToolChanges } from "./conversation";
import { SimulatedApiError, throwFirstFault } from "./refusal";

/** Refuses a list of tools that the API refuses, and a reference to a tool that is not declared at that point of the messages. */

/** `reference` is the `tool` of a `tool_addition` or `tool_removal`. The simulator cannot see which tools an MCP server has. */
function isDeclared(reference: JsonObject, declared: JsonObject[]): boolean {
  if (reference.type === "tool_reference") return declared.some(({ name }) => name === reference.name);
  return declared.some(({ mcp_server_name }) => mcp_server_name === reference.server_name);
}

/** A tool search can also find the members of a toolset, whose names are not in the request. */
function checkSearchResults(result: JsonObject, declared: JsonObject[]): void {
  const isKnown = ({ tool_name }: JsonObject): boolean => declared.some(({ name }) => name === undefined || name === tool_name);
  const unknown = collectObjects(result).find((block) => block.type === "tool_reference" && !isKnown(block));
  if (unknown) throw new SimulatedApiError(`Tool reference '${unknown.tool_name}' not found in available tools`);
}

export function checkTools(body: JsonObject): void {
  const declared = asArray(body.tools).map(asObject);
  const names = declared.flatMap(({ name }) => name ?? []);
  throwFirstFault([
    new Set(names).size < names.length && "tools: Tool names must be unique.",
    declared.length > 0 && declared.every((tool) => tool.defer_loading) && "At least one tool must have defer_loading=false.",
  ]);
  for (const sent of listRequestBlocks(body)) {
    if (sent.block.type === "tool_result") checkSearchResults(sent.block, declared);
    for (const change of listToolChanges(sent)) {
      const tool = asObject(change.tool);
      if (isObject(tool.definition)) declared.push(tool.definition);
      else if (!isDeclared(tool, declared))
        throw new SimulatedApiError(
          `${sent.path}: tool_addition/tool_removal references unknown tool '${tool.name ?? tool.server_name}'`,
          { code: "tool_reference_unresolved" },
        );
    }
  }
}
