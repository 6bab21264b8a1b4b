import { computeHash, type Hash } from "@/lib/base/hash";
import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import { parseExactly } from "@/lib/json/parse-exactly";
import { NO_LIMITS } from "@/lib/log/limits";
import { isMasked, NOT_LOGGED } from "@/lib/log/masks";
import { getToolName, toBlocks } from "@/lib/model/blocks";
import { isRenderedInSystem } from "@/lib/model/cache-rules";
import { canonicalise, canonicaliseTool, isAttributionBlock, isBlankText } from "@/lib/model/canonical";
import { type CacheBlock, toCacheBlock } from "./cache-block";

/** Reads a request's setup: `system` and `tools`. Verdicts need only the hashes, so the values are parsed again on demand. */

export interface SystemPrompt {
  hash: Hash;
  masked: boolean;
  /** The text of the first block, if that is the billing header which Anthropic's endpoint removes. */
  attribution: string | null;
  /** For each block that `read` returns: its index as sent, which is null if `system` is a string. */
  blocks: { index: number | null; cache: CacheBlock }[];
  /** The blocks that the API compares, in canonical form, each with its path as sent. */
  read(): { path: string; value: Json }[];
  readAsSent(): Json;
}

export interface Tool {
  name: string;
  index: number;
  hash: Hash;
  deferred: boolean;
  /** The log does not show whether the tool is deferred. Such a tool is hashed as if it were not. */
  mayBeDeferred: boolean;
  /** The API writes the tool into the system prompt. */
  renderedInSystem: boolean;
  cache: CacheBlock;
}

export interface ToolList {
  /** The hash of the tools that are not deferred, in any order. This is what signatures depend on. */
  hash: Hash;
  /** The hash of the same tools in their order, with their schemas' keys as sent. This is what the prompt cache depends on. */
  layout: Hash;
  masked: boolean;
  /** Whether a mask hides even which tools there are. */
  nameless: boolean;
  /** The names of the MCP toolsets that pin their list of tools, joined by commas. */
  pinned: string;
  tools: Tool[];
  byName: Map<string, Tool>;
  /** The tool in canonical form. */
  read(tool: Tool): Json;
  readAsSent(tool: Tool): Json;
}

/** The blocks of `system` that reach the model, as sent. */
function listSystemBlocks(system: Json): { index: number | null; block: Json }[] {
  const isList = Array.isArray(system);
  return toBlocks(system).flatMap((block, index) =>
    isBlankText(block) || (index === 0 && isList && isAttributionBlock(block)) ? [] : { index: isList ? index : null, block },
  );
}

export function readSystemPrompt(jsonText: string): SystemPrompt {
  const system = parseExactly(jsonText);
  const first = asArray(system)[0];
  const blocks = listSystemBlocks(system).map(({ index, block }) => ({
    index,
    block,
    text: JSON.stringify(canonicalise(block)),
  }));
  const canonicalText = `[${blocks.map(({ text }) => text).join()}]`;
  return {
    hash: computeHash(canonicalText),
    masked: isMasked(canonicalText),
    attribution: isAttributionBlock(first) ? asString(asObject(first).text) : null,
    blocks: blocks.map(({ index, block, text }) => ({
      index,
      cache: toCacheBlock([computeHash(text)], text.length, [asObject(block)]),
    })),
    ...createSystemReaders(jsonText),
  };
}

/** Created at the top level, where the closures keep no parsed prompt in memory. */
function createSystemReaders(jsonText: string): Pick<SystemPrompt, "read" | "readAsSent"> {
  const readAsSent = (): Json => parseExactly(jsonText);
  const read: SystemPrompt["read"] = () =>
    listSystemBlocks(readAsSent()).map(({ index, block }) => ({
      path: index === null ? "system" : `system.${index}`,
      value: canonicalise(block),
    }));
  return { read, readAsSent };
}

function readTool(tool: JsonObject, index: number): Tool {
  const canonicalText = JSON.stringify(canonicaliseTool(tool));
  const hash = computeHash(canonicalText);
  // The cache notices the order of a schema's keys, which the canonical form sorts.
  const layout = computeHash(JSON.stringify(tool.input_schema ?? null));
  return {
    name: getToolName(tool),
    index,
    hash,
    deferred: tool.defer_loading === true,
    mayBeDeferred: tool.defer_loading === NOT_LOGGED,
    renderedInSystem: isRenderedInSystem(tool),
    cache: toCacheBlock([hash, layout], canonicalText.length, [tool]),
  };
}

export function readToolList(jsonText: string): ToolList {
  const sent = asArray(parseExactly(jsonText)).map(asObject);
  const tools = sent.map(readTool);
  const visible = tools.filter((tool) => !tool.deferred);
  const masked = isMasked(jsonText);
  // A diff reads one tool after another, so the list is split once instead of being parsed whole for each tool.
  let texts: (string | undefined)[] | undefined;
  const readAsSent = ({ index }: Tool): Json => {
    texts ??= parseJson(jsonText, { limits: NO_LIMITS, cache: null })
      .items()
      .map((item) => item.text());
    return parseExactly(texts[index] ?? "null");
  };
  return {
    hash: computeHash([...new Set(visible.map((tool) => tool.hash))].sort().join()),
    layout: computeHash(visible.map(({ cache }) => `${cache.high} ${cache.low}`).join()),
    masked,
    nameless: masked && (tools.length === 0 || tools.some(({ name }) => name === "" || isMasked(`"${name}"`))),
    pinned: sent.flatMap((tool) => (tool.type === "mcp_toolset" && tool.tools ? getToolName(tool) : [])).join(),
    tools,
    byName: new Map(tools.map((tool) => [tool.name, tool])),
    read: (tool) => canonicaliseTool(readAsSent(tool)),
    readAsSent,
  };
}

/** Whether two tool lists are the same for a block. A deferred tool counts only if content before the block has `named` it. */
export function areSameTools(a: ToolList, b: ToolList, named: readonly string[]): boolean {
  return a === b || (a.hash === b.hash && named.every((name) => a.byName.get(name)?.hash === b.byName.get(name)?.hash));
}
