import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { RECORD_CUT_OFF } from "./json-records";
import type { PlainFile, RecordSink } from "./log-input";
import { YamlToJson } from "./yaml-json";

const NOT_YAML = "This interaction is not valid YAML. It was skipped.";

interface Part {
  text: string;
  line: number;
  /** The list that the part is an item of, such as "interactions". */
  within: string | null;
}

/**
 * Splits a cassette at each YAML document and each list item. Parts are parsed one at a time, so a broken one loses only itself.
 */
function* splitCassette(yamlText: string): Generator<Part> {
  let part = { start: 0, line: 1, within: null as string | null };
  let listKey: string | null = null;
  let itemPrefix: string | null = null;
  for (let start = 0, line = 1; start < yamlText.length; line++) {
    const end = yamlText.indexOf("\n", start) + 1 || yamlText.length;
    const lineStart = yamlText.slice(start, Math.min(end, start + 40));
    if (listKey !== null) itemPrefix ??= /^ *-(?=\s)/.exec(lineStart)?.[0] ?? null;
    const startsItem = itemPrefix !== null && lineStart.startsWith(itemPrefix) && /\s/.test(lineStart.charAt(itemPrefix.length));
    const startsOther = /^(?:---\s|when:)/.test(lineStart) || (listKey !== null && /^\w+:/.test(lineStart));
    if (startsItem || startsOther) {
      yield { ...part, text: yamlText.slice(part.start, start) };
      if (startsOther) listKey = itemPrefix = null;
      part = { start, line, within: listKey };
    }
    const opened = /^(?:((?:http_)?interactions)|(requests|responses)):\s*$/.exec(lineStart);
    if (opened) listKey = opened[1] ?? `vcr-${opened[2]}`;
    start = end;
  }
  yield { ...part, text: yamlText.slice(part.start) };
}

/**
 * Truncated YAML is usually still valid, so a cut shows only as a missing status, or as a missing key that the previous item
 * had.
 */
function isCutOff(interaction: JsonNode, within: string | null, earlierKeys: string[]): boolean {
  const response = within === "vcr-responses" ? interaction : interaction.any("response", "then");
  return !response.any("status", "code", "status_code").exists || !interaction.has(...earlierKeys);
}

export async function readYamlRecords(file: PlainFile, sink: RecordSink, json: JsonContext, budget: Budget): Promise<void> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of file.bytes) {
    length += chunk.length;
    if (length > json.limits.yamlBytes) throw new LimitError("yamlBytes", json.limits);
    chunks.push(chunk);
  }
  // A cassette that was copied from a ticket can still have its Markdown code fence.
  const yamlText = new TextDecoder()
    .decode(Buffer.concat(chunks))
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*$/gm, "");
  const converter = new YamlToJson(json.limits, length);
  let earlierKeys: string[] = [];
  let charactersRead = 0;
  for (const { text, line, within } of splitCassette(yamlText)) {
    budget.step();
    charactersRead += text.length;
    const isLastPart = charactersRead === yamlText.length;
    const jsonText = converter.convert(text);
    if (within === null && !text.startsWith("when:")) continue;
    const parsed = parseJson(jsonText ?? "", json);
    const node = parsed.items()[0] ?? parsed;
    const isInSplitLists = within?.startsWith("vcr-") === true;
    let fault = jsonText === null ? NOT_YAML : null;
    if (isLastPart && isCutOff(node, within, isInSplitLists ? [] : earlierKeys)) fault = RECORD_CUT_OFF;
    if (fault) sink.problem(line, fault, text);
    // Separate lists of requests and responses are paired by position, so a skipped item must still take its place.
    if (!fault || isInSplitLists) sink.record({ node: fault ? ABSENT : node, line, within });
    earlierKeys = [...node.members().keys()];
  }
}
