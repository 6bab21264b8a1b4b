import type { JsonNode } from "@/lib/json/node";
import type { DraftRequest } from "../call";
import type { Collector } from "../collector";
import { detectRecordLookalike, detectTextLookalike, type Lookalike } from "../explanations";
import type { JsonSink } from "../files/json-records";
import { describeSkippedRecord, looksLikeCallToClaude } from "../lost-records";
import type { Source } from "../source";
import { isOtlp, SpanReader } from "../spans/span-reader";
import { BatchJoin } from "./batch-join";
import type { Format, FormatReader, LocatedRecord } from "./format";
import { RECORD_FORMATS } from "./registry";
import { UselessRecordCache } from "./useless-record-cache";

/**
 * The keys under which exports and log shippers nest records: a page of rows, CloudWatch events, a structured logger's message.
 */
const WRAPPERS = ["data", "records", "logs", "entries", "events", "observations", "runs", "message", "msg", "log", "payload"];
const MAX_WRAPPING = 4;
/** Offering a record to every format takes about as long as this many steps of the `Budget`. */
const STEPS_PER_OFFER = 10;

/** "read" if a format recognised the record. Otherwise what the record resembles, or null if nothing. */
type Outcome = "read" | Lookalike | null;

function findWrappedRecords(node: JsonNode): JsonNode[] {
  const inner = WRAPPERS.map((key) => node.get(key).unquoted());
  return inner.flatMap((member) => (member.isArray ? member.items() : [member])).filter((member) => member.isObject);
}

/**
 * Hands each record of an import to the first format that recognises it.
 *
 * Formats are detected for each record, not for each file, because real logs mix formats with other output and nest records in
 * envelopes. No format recognises `{"level":"info","message":"{\"request\":…}"}`, so its `WRAPPERS` keys are opened, and the
 * inner record is offered to the formats in turn.
 *
 * Invariant: a record that no format recognises, but that looks like a call to Claude, leaves a gap. That holds inside an
 * envelope too.
 */
export class RecordReader {
  private readonly readers: { format: Format; reader: FormatReader }[];
  readonly batches: BatchJoin;
  private readonly spans: SpanReader;
  private readonly repeats = new UselessRecordCache();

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

  /** Returns the sink that receives the records of one file. */
  sinkFor(source: Source): JsonSink {
    return {
      start: (text) => this.collector.noteFileStart(source, text),
      record: (record) => {
        const found = { source, ...record };
        const outcome = this.read(found, 0);
        if (outcome === "read") return;
        if (!this.reportLostCall(found, outcome)) this.collector.passOver(found, outcome);
      },
      text: (start) => {
        source.hasText = true;
        source.lookalike ??= detectTextLookalike(start);
      },
      problem: (line, message, remains) =>
        this.collector.addProblem({ source, line }, message, remains === null ? null : describeSkippedRecord(remains)),
    };
  }

  endFile(source: Source, isIntact: boolean): void {
    this.repeats.forgetOtherTraffic();
    for (const { reader } of this.readers) reader.endFile?.(source, isIntact);
    if (!isIntact) for (const holder of [this.batches, this.spans]) holder.forget(source);
  }

  finish(): void {
    for (const { reader } of this.readers) reader.finish?.();
    this.batches.finish();
    this.spans.finish();
  }

  /** `wrapping` is the number of envelopes that have been opened to reach the record. */
  private read(found: LocatedRecord, wrapping: number): Outcome {
    const key = this.repeats.getKey(found, wrapping);
    const earlierOutcome = this.repeats.recall(key);
    if (earlierOutcome === "other traffic") {
      this.collector.passOver(found, null);
      return "read";
    }
    // Every faulty record must be reported with its own line, so it is offered again, and that work is charged to the budget.
    if (earlierOutcome === "faulty") this.collector.budget.step(STEPS_PER_OFFER);
    else if (earlierOutcome !== undefined) return earlierOutcome;

    if (this.offer(found, key)) return "read";
    const outcome = this.readWrapped(found, wrapping);
    if (outcome !== "read") this.repeats.remember(key, outcome);
    return outcome;
  }

  /** Offers a record to the formats, and returns whether one recognised it. */
  private offer(found: LocatedRecord, key: string | null): boolean {
    const { node, source, within } = found;
    if (isOtlp(node)) {
      this.spans.readExport(found, node);
      return true;
    }
    const match = this.readers.find(({ format }) => format.recognises(found));
    if (!match) return false;
    const { problems, passedOver } = source;
    const requests = this.collector.requestCount;
    source.format ??= match.format.id;
    match.reader.read(found);

    const gaveNoRequest = this.collector.requestCount === requests;
    const isFaulty = source.problems > problems;
    // Records in a list are always offered, because a cassette pairs its lists by position, and other traffic holds a position
    // too.
    if (gaveNoRequest && !isFaulty && within === null && source.passedOver === passedOver + 1)
      this.repeats.remember(key, "other traffic");
    else this.repeats.forgetOtherTraffic();
    if (gaveNoRequest && isFaulty) this.repeats.remember(key, "faulty");
    return true;
  }

  private readWrapped(found: LocatedRecord, wrapping: number): Outcome {
    const lookalike = detectRecordLookalike(found.node);
    // A transcript row's `message` is a reply without a request, so it must not be unwrapped and read as a lone response.
    if (wrapping === MAX_WRAPPING || lookalike === "transcript") return lookalike;
    const inner = findWrappedRecords(found.node).map((node, index) => {
      // The step that was counted for the envelope covers its first record.
      if (index > 0) this.collector.budget.step();
      const record = { ...found, node, within: null };
      return { record, outcome: this.read(record, wrapping + 1) };
    });
    if (!inner.some(({ outcome }) => outcome === "read")) return lookalike;
    // The envelope counts as read, so nothing else will look at its other records.
    for (const { record, outcome } of inner) if (outcome !== "read") this.reportLostCall(record, outcome);
    return "read";
  }

  /** Records a gap if a record that no format recognised looks like a call to Claude. Returns whether it did. */
  private reportLostCall(found: LocatedRecord, lookalike: Lookalike | null): boolean {
    if (lookalike === "responsesApi") {
      this.collector.passOverAndExplainCall(found, lookalike, found.node.text() ?? "");
      return true;
    }
    // Other rows of a tracer or a transcript, such as a chain's run, quote messages without being calls.
    const mayBeCall = lookalike === null || lookalike === "openai" || found.node.get("run_type").string() === "llm";
    if (!mayBeCall) return false;
    const text = found.node.text() ?? "";
    if (!looksLikeCallToClaude(text)) return false;
    this.collector.passOverCall(found, lookalike, text);
    return true;
  }
}
