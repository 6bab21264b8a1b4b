import type { JsonNode } from "@/lib/json/node";
import type { DraftRequest } from "../call";
import type { Collector } from "../collector";
import { type Lookalike, lookalikeOfRecord, lookalikeOfText } from "../explanations";
import type { RecordSink } from "../files/record-sink";
import { looksLikeCallToClaude, skippedRecord } from "../lost-records";
import type { Source } from "../source";
import { isOtlp, SpanReader } from "../spans/span-reader";
import { BatchJoin } from "./batch-join";
import type { Format, FormatReader, LocatedRecord } from "./format";
import { RECORD_FORMATS } from "./registry";
import { Repeats } from "./repeats";

/** Where exports and log shippers put the records: a page of rows, CloudWatch events, a structured logger's message. */
const WRAPPERS = ["data", "records", "logs", "entries", "events", "observations", "runs", "message", "msg", "log", "payload"];
const MAX_WRAPPING = 4;
/** Offering a record to every format takes about as long as passing over this many lines. */
const STEPS_PER_OFFER = 10;

/** That a format read a record, or else what the record looks like. */
type Outcome = "read" | Lookalike | null;

function unwrapped(node: JsonNode): JsonNode[] {
  const inner = WRAPPERS.map((key) => node.get(key).unquoted());
  return inner.flatMap((member) => (member.isArray ? member.items() : [member])).filter((member) => member.isObject);
}

/** Hands each record of an import to the format that recognises it. */
export class RecordReader {
  private readonly readers: { format: Format; reader: FormatReader }[];
  readonly batches: BatchJoin;
  private readonly spans: SpanReader;
  private readonly repeats = new Repeats();

  constructor(private readonly collector: Collector) {
    const batches = new BatchJoin(collector);
    this.batches = batches;
    this.spans = new SpanReader({ collector, batches });
    this.readers = RECORD_FORMATS.map((format) => ({ format, reader: format.open({ collector, batches }) }));
  }

  get needsAllContent(): boolean {
    return this.readers.some(({ reader }) => reader.needsAllContent);
  }

  get hasUnreadSpans(): boolean {
    return this.spans.hasUnread;
  }

  forgetDrafts(drafts: Set<DraftRequest>): void {
    for (const { reader } of this.readers) reader.forgetDrafts?.(drafts);
    this.spans.forgetDrafts(drafts);
  }

  sinkFor(source: Source): RecordSink {
    return {
      record: (record) => {
        const found = { source, ...record };
        const outcome = this.read(found, 0);
        if (outcome === "read") return;
        // A tracer's or a transcript's other rows, such as a chain's run, quote messages and are no calls.
        const mayBeCall = outcome === null || outcome === "openai" || record.node.get("run_type").string() === "llm";
        if (!mayBeCall) return this.collector.passOver(found, outcome);
        const text = record.node.text() ?? "";
        if (looksLikeCallToClaude(text)) this.collector.passOverCall(found, outcome, text);
        else this.collector.passOver(found, outcome);
      },
      text: (start) => {
        source.hasText = true;
        source.lookalike ??= lookalikeOfText(start);
      },
      problem: (line, message, remains) =>
        this.collector.problem({ source, line }, message, remains === null ? null : skippedRecord(remains)),
    };
  }

  endFile(source: Source, sound: boolean): void {
    this.repeats.forgetOtherTraffic();
    for (const { reader } of this.readers) reader.endFile?.(source, sound);
    if (!sound) for (const held of [this.batches, this.spans]) held.forget(source);
  }

  finish(): void {
    for (const { reader } of this.readers) reader.finish?.();
    this.batches.finish();
    this.spans.finish();
  }

  private read(found: LocatedRecord, wrapping: number): Outcome {
    const key = this.repeats.keyOf(found, wrapping);
    const waste = this.repeats.recall(key);
    if (waste === "other traffic") {
      this.collector.passOver(found, null);
      return "read";
    }
    // Each fault is reported with its line, so such a record is offered again, and pays for that.
    if (waste === "faulty") this.collector.budget.step(STEPS_PER_OFFER);
    else if (waste !== undefined) return waste;

    if (this.offer(found, key)) return "read";
    const outcome = this.readWrapped(found, wrapping);
    if (outcome !== "read") this.repeats.remember(key, outcome);
    return outcome;
  }

  private offer(found: LocatedRecord, key: string | null): boolean {
    const { node, source, within } = found;
    if (isOtlp(node)) {
      this.spans.readExport(found, node);
      return true;
    }
    const match = this.readers.find(({ format }) => format.recognises(found));
    if (!match) return false;
    const [{ problems, passedOver }, requests] = [source, this.collector.requestCount];
    source.format ??= match.format.id;
    match.reader.read(found);

    const gaveNone = this.collector.requestCount === requests;
    const faulty = source.problems > problems;
    // In a cassette's lists, even other traffic holds a place.
    if (gaveNone && !faulty && within === null && source.passedOver === passedOver + 1)
      this.repeats.remember(key, "other traffic");
    else this.repeats.forgetOtherTraffic();
    if (gaveNone && faulty) this.repeats.remember(key, "faulty");
    return true;
  }

  private readWrapped(found: LocatedRecord, wrapping: number): Outcome {
    const lookalike = lookalikeOfRecord(found.node);
    // A transcript's `message` is a reply, but no request goes with it.
    if (wrapping === MAX_WRAPPING || lookalike === "transcript") return lookalike;
    const inner = unwrapped(found.node).map((node, index) => {
      // The wrapper's own step pays for the first.
      if (index > 0) this.collector.budget.step();
      return this.read({ ...found, node, within: null }, wrapping + 1);
    });
    return inner.includes("read") ? "read" : lookalike;
  }
}
