import { formatInteger } from "@/lib/base/words";
import { parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { EXPLANATIONS } from "../explanations";
import { findCallsInProtobufLogs } from "../spans/log-records";
import { type DecodedExport, detectSignal, ExportDecoder } from "../spans/protobuf";
import type { RecordSink, RecordSplitter } from "./log-input";
import { findFrame } from "./protobuf-frames";

/** Decoding this many bytes takes about as long as one step of the `Budget`. */
const BYTES_PER_STEP = 200;

const CUT_OFF = "The file ends in the middle of a batch of spans. That batch was skipped.";

/**
 * Splits a file of OTLP's protobuf into batches, and passes on each batch of spans in OTLP's JSON encoding. From there on, the
 * file is read exactly like one of JSON.
 *
 * Problem: a collector that is killed leaves half a batch, and appends whole ones after its restart. The length of the half
 * batch then covers part of the next. So a batch is used only if all of it decodes, and otherwise the search for a batch goes on
 * at its second byte.
 *
 * Invariant: the result does not depend on where the chunks end, and no byte is skipped without a gap.
 */
export class ProtobufRecords implements RecordSplitter {
  private chunks: Buffer[] = [];
  private bufferedBytes = 0;
  /** The buffered bytes are not looked at again until there are this many. */
  private neededBytes = 0;
  /** The position of the buffered bytes in the file. */
  private offset = 0;
  /** Damage was reported, and no whole batch has followed it yet. */
  private isInDamage = false;
  private readonly signals = new Set<string>();
  /** Why the calls to Claude in the file's log records cannot be used. Null if there are none. */
  private problemOfLogs: string | null = null;

  constructor(
    private readonly sink: RecordSink,
    private readonly json: JsonContext,
    private readonly budget: Budget,
  ) {}

  write(chunk: Uint8Array): void {
    this.chunks.push(Buffer.from(chunk));
    this.bufferedBytes += chunk.length;
    if (this.bufferedBytes >= this.neededBytes) this.consume(false);
  }

  /** `write` has already passed on every whole batch. */
  flush(): void {}

  releaseWindowIfIdle(): boolean {
    return this.bufferedBytes === 0;
  }

  end(): void {
    this.consume(true);
    if (this.signals.size === 0 || this.signals.has("traces")) return;
    if (this.problemOfLogs) this.sink.problem(null, this.problemOfLogs, "");
    else this.sink.problem(null, EXPLANATIONS.otherSignal, null);
  }

  private consume(isLast: boolean): void {
    const { limits } = this.json;
    const bytes = Buffer.concat(this.chunks);
    let at = 0;
    this.neededBytes = 0;
    while (at < bytes.length) {
      const frame = findFrame(bytes, at);
      const isFrame = typeof frame !== "string";
      const isTooLong = isFrame && frame.end - frame.start > limits.recordBytes;
      // A length may be damaged, so the limit counts as exceeded only once the file has shown that many bytes.
      if (isTooLong && !this.isInDamage && bytes.length - frame.start > limits.recordBytes)
        throw new LimitError("recordBytes", limits);
      const isUnfinished = frame === "incomplete" || (isFrame && frame.end > bytes.length);
      if (isUnfinished && !isLast && !(isTooLong && this.isInDamage)) {
        if (isFrame) this.neededBytes = Math.min(frame.end, frame.start + limits.recordBytes + 1) - at;
        break;
      }
      if (isFrame && !isUnfinished && !isTooLong && this.readBatch(bytes.subarray(frame.start, frame.end))) {
        this.isInDamage = false;
        at = frame.end;
      } else this.skipByte(at++, isUnfinished);
    }
    this.chunks = at < bytes.length ? [bytes.subarray(at)] : [];
    this.bufferedBytes = bytes.length - at;
    this.offset += at;
  }

  private skipByte(at: number, isCutOff: boolean): void {
    if (this.isInDamage) return;
    this.isInDamage = true;
    const damaged = `The protobuf data is damaged after byte ${formatInteger(this.offset + at)}. It was skipped up to the next whole batch.`;
    // A batch holds the calls of many conversations, so what is left of it gives no clue to which of them lack a call.
    this.sink.problem(null, isCutOff ? CUT_OFF : damaged, "");
  }

  /** Returns false, having passed on nothing, if any part of the batch is malformed. */
  private readBatch(bytes: Buffer): boolean {
    // While searching through damage, the same bytes can be decoded many times.
    this.budget.step(this.isInDamage ? Math.ceil(bytes.length / BYTES_PER_STEP) : 1);
    const decoder = new ExportDecoder(this.json.limits);
    const request = decoder.decodeRequest(bytes);
    if (!request) return false;
    const signal = detectSignal(request);
    if (signal === "logs") this.problemOfLogs ??= findCallsInProtobufLogs(request, decoder, this.json)[0]?.problem ?? null;
    if (signal === "traces") {
      const text = this.convertToJson(request, decoder);
      if (!text) return false;
      this.sink.record({ node: parseJson(text, this.json), line: null, within: null });
    }
    this.signals.add(signal);
    return true;
  }

  /** Writes the JSON a span at a time, so that only one span is ever on the heap. Returns null if a span is malformed. */
  private convertToJson({ resourceSpans = [] }: DecodedExport, decoder: ExportDecoder): Buffer | null {
    const { limits } = this.json;
    const pieces: Buffer[] = [];
    let length = 0;
    const append = (text: string): void => {
      length += Buffer.byteLength(text);
      if (length > limits.recordBytes) throw new LimitError("recordBytes", limits);
      pieces.push(Buffer.from(text));
    };
    const separate = (index: number): string => (index > 0 ? "," : "");
    try {
      append('{"resourceSpans":[');
      for (const [groupIndex, { resource = {}, scopeSpans = [] }] of resourceSpans.entries()) {
        append(`${separate(groupIndex)}{"resource":${JSON.stringify(resource)},"scopeSpans":[`);
        for (const [scopeIndex, { scope = {}, spans = [] }] of scopeSpans.entries()) {
          append(`${separate(scopeIndex)}{"scope":${JSON.stringify(scope)},"spans":[`);
          for (const [spanIndex, encoded] of spans.entries()) {
            const span = decoder.decodeSpan(encoded);
            if (!span) return null;
            append(separate(spanIndex) + JSON.stringify(span));
          }
          append("]}");
        }
        append("]}");
      }
      append("]}");
    } catch (error) {
      // Escaping can make a text longer than the longest string that V8 allows.
      throw error instanceof RangeError ? new LimitError("recordBytes", limits) : error;
    }
    return Buffer.concat(pieces);
  }
}
