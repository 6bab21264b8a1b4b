import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { CUT_OFF } from "./json-records";
import type { PlainFile } from "./log-input";
import type { RecordSink } from "./record-sink";
import { YamlToJson } from "./yaml-json";

const NOT_YAML = "This interaction is not valid YAML. It was skipped.";

interface Part {
  text: string;
  line: number;
  /** The list that it is an item of. */
  within: string | null;
}

/** Cuts at each document and each interaction, so that one is parsed at a time and a broken one costs only itself. */
function* partsOf(yamlText: string): Generator<Part> {
  let part = { start: 0, line: 1, within: null as string | null };
  let list: string | null = null;
  let itemPrefix: string | null = null;
  for (let start = 0, line = 1; start < yamlText.length; line++) {
    const end = yamlText.indexOf("\n", start) + 1 || yamlText.length;
    const head = yamlText.slice(start, Math.min(end, start + 40));
    if (list !== null) itemPrefix ??= /^ *-(?=\s)/.exec(head)?.[0] ?? null;
    const startsItem = itemPrefix !== null && head.startsWith(itemPrefix) && /\s/.test(head.charAt(itemPrefix.length));
    const startsOther = /^(?:---\s|when:)/.test(head) || (list !== null && /^\w+:/.test(head));
    if (startsItem || startsOther) {
      yield { ...part, text: yamlText.slice(part.start, start) };
      if (startsOther) list = itemPrefix = null;
      part = { start, line, within: list };
    }
    const opened = /^(?:((?:http_)?interactions)|(requests|responses)):\s*$/.exec(head);
    if (opened) list = opened[1] ?? `vcr-${opened[2]}`;
    start = end;
  }
  yield { ...part, text: yamlText.slice(part.start) };
}

/** YAML that is cut off is usually still YAML. It shows in what the interaction lacks. */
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
  // A cassette that was copied from a ticket comes with its code fence.
  const yamlText = new TextDecoder()
    .decode(Buffer.concat(chunks))
    .replace(/\r\n?/g, "\n")
    .replace(/^```\w*$/gm, "");
  const converter = new YamlToJson(json.limits, length);
  let earlierKeys: string[] = [];
  let read = 0;
  for (const { text, line, within } of partsOf(yamlText)) {
    budget.step();
    read += text.length;
    const last = read === yamlText.length;
    const jsonText = converter.convert(text);
    if (within === null && !text.startsWith("when:")) continue;
    const parsed = parseJson(jsonText ?? "", json);
    const node = parsed.items()[0] ?? parsed;
    const isListed = within?.startsWith("vcr-") === true;
    const fault = last && isCutOff(node, within, isListed ? [] : earlierKeys) ? CUT_OFF : jsonText === null ? NOT_YAML : null;
    if (fault) sink.problem(line, fault, text);
    // Two lists are paired by their order, so an item that is skipped still takes its place.
    if (!fault || isListed) sink.record({ node: fault ? ABSENT : node, line, within });
    earlierKeys = [...node.members().keys()];
  }
}
