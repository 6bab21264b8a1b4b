import { type Hash, hashOf } from "@/lib/base/hash";
import { asArray, asObject, asString, type Json } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import { parseExactly } from "@/lib/json/parse-exactly";
import { NO_LIMITS } from "@/lib/log/limits";
import { isMasked } from "@/lib/log/masks";
import { blocksOf, toolNameOf } from "@/lib/model/blocks";
import { canonical, canonicalTool, isAttributionBlock, isBlankText } from "@/lib/model/canonical";

/** The two parts of a prefix that come before the messages. Values are read on demand: verdicts need only hashes. */

export interface SystemPrompt {
  hash: Hash;
  masked: boolean;
  /** The first block, where it is the attribution line that Anthropic's endpoint removes. */
  attribution: string | null;
  /** The blocks that count, in canonical form, each with its path as sent. */
  read(): { path: string; value: Json }[];
}

export interface Tool {
  name: string;
  index: number;
  hash: Hash;
  deferred: boolean;
}

export interface ToolList {
  /** Of the set of tools that are not deferred. */
  hash: Hash;
  /** Of the same tools in order, keys unsorted, as the prompt cache sees them. */
  layout: Hash;
  masked: boolean;
  /** The mask hides even which tools there are. */
  nameless: boolean;
  /** The names of the MCP toolsets that pin their list. */
  pinned: string;
  tools: Tool[];
  byName: Map<string, Tool>;
  /** In canonical form, and as it was sent. */
  read(tool: Tool): Json;
  readAsSent(tool: Tool): Json;
}

export function readSystemPrompt(jsonText: string): SystemPrompt {
  const blocksIn = (system: Json): { path: string; value: Json }[] =>
    blocksOf(system).flatMap((block, index) =>
      isBlankText(block) || (index === 0 && Array.isArray(system) && isAttributionBlock(block))
        ? []
        : [{ path: Array.isArray(system) ? `system.${index}` : "system", value: canonical(block) }],
    );
  const system = parseExactly(jsonText);
  const first = asArray(system)[0];
  const counted = JSON.stringify(blocksIn(system).map((block) => block.value));
  return {
    hash: hashOf(counted),
    masked: isMasked(counted),
    attribution: isAttributionBlock(first) ? asString(asObject(first).text) : null,
    read: () => blocksIn(parseExactly(jsonText)),
  };
}

export function readToolList(jsonText: string): ToolList {
  const sent = asArray(parseExactly(jsonText)).map(asObject);
  const tools = sent.map((tool, index) => ({
    name: toolNameOf(tool),
    index,
    hash: hashOf(JSON.stringify(canonicalTool(tool))),
    deferred: tool.defer_loading === true,
  }));
  const visible = tools.filter((tool) => !tool.deferred);
  const masked = isMasked(jsonText);
  // A diff reads tool after tool, so the list is cut up once and not parsed whole for each.
  let texts: (string | undefined)[] | undefined;
  const readAsSent = ({ index }: Tool): Json => {
    texts ??= parseJson(jsonText, { limits: NO_LIMITS, cache: null })
      .items()
      .map((item) => item.text());
    return parseExactly(texts[index] ?? "null");
  };
  return {
    hash: hashOf([...new Set(visible.map((tool) => tool.hash))].sort().join()),
    layout: hashOf(JSON.stringify(visible.map((tool) => [tool.hash, sent[tool.index]?.input_schema]))),
    masked,
    nameless: masked && (tools.length === 0 || tools.some(({ name }) => name === "" || isMasked(`"${name}"`))),
    pinned: sent.flatMap((tool) => (tool.type === "mcp_toolset" && tool.tools ? toolNameOf(tool) : [])).join(),
    tools,
    byName: new Map(tools.map((tool) => [tool.name, tool])),
    read: (tool) => canonicalTool(readAsSent(tool)),
    readAsSent,
  };
}

/** Whether two lists are the same to a block. A deferred tool counts only once something before the block names it. */
export function areSameTools(a: ToolList, b: ToolList, named: readonly string[]): boolean {
  return a === b || (a.hash === b.hash && named.every((name) => a.byName.get(name)?.hash === b.byName.get(name)?.hash));
}
