import type { Hash } from "@/lib/base/hash";
import { asObject } from "@/lib/base/json";
import { parseJson } from "@/lib/json/node";
import { LimitError, type Limits } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { Budget } from "../budget";
import { Collector } from "../collector";
import { BatchJoin } from "../formats/batch-join";
import { OTLP } from "../formats/registry";
import { buildImportedLog } from "../imported-log";
import type { ReadOptions } from "../read-logs";
import { ReadingMemory } from "../reading-memory";
import type { SourceLine } from "../source";
import type { SpanPlace } from "./call-places";
import { detectSignal, ExportDecoder, type ExportEncoding } from "./protobuf";
import { Resource } from "./span";
import { SpanReader, type SpanSummary } from "./span-reader";

export interface ExportOptions extends Pick<ReadOptions, "memory" | "maxSteps"> {
  /** Looks up the calls that earlier batches had in these traces. */
  findEarlierCalls(traces: Hash[]): Promise<SpanPlace[]>;
}

function readProtobuf(bytes: Buffer, where: SourceLine, spans: SpanReader, limits: Limits): boolean {
  const decoder = new ExportDecoder(limits);
  const request = decoder.decodeRequest(bytes);
  if (request && detectSignal(request) !== "traces") return false;
  const scopes = (request?.resourceSpans ?? []).flatMap(({ resource, scopeSpans = [] }) => {
    const sender = new Resource(asObject(resource));
    return scopeSpans.map(({ scope, spans = [] }) => ({ sender, name: scope?.name ?? "", spans }));
  });
  for (const { sender, name, spans: encoded } of scopes) {
    if (encoded.length > limits.items) throw new LimitError("items", limits);
    for (const span of encoded) spans.read(where, decoder.decodeSpan(span), name, sender);
  }
  return request !== null;
}

function readJson(bytes: Buffer, where: SourceLine, spans: SpanReader, limits: Limits): boolean {
  const node = parseJson(bytes, { limits, cache: null });
  const groups = node.get("resourceSpans");
  if (!node.isObject || (groups.exists && !groups.isArray)) return false;
  spans.readExport(where, node);
  return true;
}

/**
 * Reads the decompressed body of one OTLP export request. Returns null if it is malformed, and throws `LimitError` past a limit.
 */
export async function readTraceExport(
  { name, bytes, encoding }: { name: string; bytes: Buffer; encoding: ExportEncoding },
  limits: Limits,
  { memory: { cache, content } = new ReadingMemory(), maxSteps, findEarlierCalls }: ExportOptions,
): Promise<{ log: ImportedLog; spans: SpanSummary } | null> {
  const collector = new Collector({ limits, cache }, new Budget(limits, undefined, maxSteps), content);
  const spans = new SpanReader({ collector, batches: new BatchJoin(collector) });
  const source = Object.assign(collector.open(name), { format: OTLP.id });
  const readBody = encoding === "json" ? readJson : readProtobuf;
  if (!readBody(bytes, { source, line: null }, spans, limits)) return null;
  await spans.consultEarlierCalls(findEarlierCalls);
  spans.finish();
  return { log: buildImportedLog(collector), spans: spans.summarise() };
}
