import type { JsonNode } from "@/lib/json/node";
import type { Collector } from "../collector";
import { lookalikeOfRecord, lookalikeOfText } from "../explanations";
import type { RecordSink } from "../files/record-sink";
import type { Source } from "../source";
import { isOtlp, SpanReader } from "../spans/span-reader";
import { BatchJoin } from "./batch-join";
import type { Format, FormatReader, Found } from "./format";
import { RECORD_FORMATS } from "./registry";

/** Where exports and log shippers put the records: a page of rows, CloudWatch events, a structured logger's message. */
const WRAPPERS = ["data", "records", "logs", "entries", "events", "observations", "runs", "message", "msg", "log", "payload"];
const MAX_WRAPPING = 4;

function unwrapped(node: JsonNode): JsonNode[] {
  const inner = WRAPPERS.map((key) => node.get(key).unquoted());
  return inner.flatMap((member) => (member.isArray ? member.items() : [member])).filter((member) => member.isObject);
}

/** Hands each record of an import to the format that recognises it. */
export class RecordReader {
  private readonly readers: { format: Format; reader: FormatReader }[];
  private readonly batches: BatchJoin;
  private readonly spans: SpanReader;

  constructor(private readonly collector: Collector) {
    const batches = new BatchJoin(collector);
    this.batches = batches;
    this.spans = new SpanReader({ collector, batches });
    this.readers = RECORD_FORMATS.map((format) => ({ format, reader: format.open({ collector, batches }) }));
  }

  sinkFor(source: Source): RecordSink {
    return {
      record: (record) => {
        const found = { ...record, source };
        if (!this.read(found, 0)) this.collector.passOver(found, lookalikeOfRecord(record.node));
      },
      text: (start) => {
        source.lookalike ??= lookalikeOfText(start);
      },
      problem: (line, message) => this.collector.problem({ source, line }, message),
    };
  }

  endFile(source: Source, sound: boolean): void {
    for (const { reader } of this.readers) reader.endFile?.(source, sound);
    if (!sound) for (const held of [this.batches, this.spans]) held.forget(source);
  }

  finish(): void {
    for (const { reader } of this.readers) reader.finish?.();
    this.batches.finish();
    this.spans.finish();
  }

  private read(found: Found, wrapping: number): boolean {
    if (isOtlp(found.node)) {
      this.spans.readExport(found, found.node);
      return true;
    }
    const match = this.readers.find(({ format }) => format.recognises(found));
    if (match) {
      found.source.format ??= match.format.id;
      match.reader.read(found);
      return true;
    }
    // A transcript's `message` is a reply, but no request goes with it.
    if (wrapping === MAX_WRAPPING || lookalikeOfRecord(found.node) === "transcript") return false;
    return unwrapped(found.node)
      .map((node) => this.read({ ...found, node, within: null }, wrapping + 1))
      .includes(true);
  }
}
