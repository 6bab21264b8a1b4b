import { pick, pluck } from "@/lib/base/maps";
import { ValueCache } from "@/lib/json/value-cache";
import type { ContentStore } from "@/lib/log/content-store";
import type { LogGap } from "@/lib/log/gaps";
import { LimitError, type Limits, NO_LIMITS } from "@/lib/log/limits";
import type { Problem } from "@/lib/log/log";
import { hashSending } from "@/lib/log/request-keys";
import { Budget } from "./budget";
import type { Answer, DraftRequest } from "./call";
import { Collector } from "./collector";
import { hashKeyedParams } from "./deduplicate/keyed-params";
import { SendingCounts } from "./deduplicate/sending-counts";
import { JsonRecords } from "./files/json-records";
import type { RecordSplitter } from "./files/log-input";
import { isOtlpProtobuf } from "./files/protobuf-frames";
import { ProtobufRecords } from "./files/protobuf-records";
import type { BatchSides } from "./formats/batch-join";
import { RecordReader } from "./formats/record-reader";
import { GrowingLog } from "./growing-log";
import type { Source } from "./source";

/**
 * Reads a log file that is still being written, for `upload --follow`, and cuts what is new into pieces that each fit one
 * upload.
 *
 * Problem: the file can be endless, so its requests cannot all stay in memory. Yet a later record may bring the reply to an
 * earlier request. So the file is read in generations of 5,000 requests, each with its own content store, and the last two
 * generations are kept.
 *
 * Example: if request 9,000 is answered after request 12,000, it goes into a second piece, now with its reply, and the server
 * replaces its copy. If request 10 is answered that late, the reply becomes a problem and a gap.
 *
 * Invariant: each request gets the keys that an import of the whole file would give it, so uploading the file again adds
 * nothing. That is why the counts of repeated requests outlive their generation.
 */

export interface GenerationSize {
  requests: number;
  contentBytes: number;
}

const GENERATION: GenerationSize = { requests: 5000, contentBytes: 128 * 1024 * 1024 };
/** The next records may bring, complete or withdraw the reply of one of the latest requests. This many count as the latest. */
const RECENT_REQUESTS = 200;

interface WatchedDraft {
  draft: DraftRequest;
  content: ContentStore;
  /** The answer that the draft had when it was last put into a piece. Undefined if it is in no piece yet. */
  sentAnswer?: Answer | null;
}

export class GrowingFile {
  /** The number of generations that have ended. */
  generation = 0;
  private readonly collector: Collector;
  private readonly source: Source;
  private readonly reader: RecordReader;
  /** Null until the first chunk shows whether the file is JSON or protobuf. */
  private records: RecordSplitter | null = null;
  private readonly sendings = new SendingCounts();
  private requestCount = 0;
  private hasEnded = false;
  private current: WatchedDraft[] = [];
  private previous: WatchedDraft[] = [];
  /** The gaps that are in no piece yet. */
  private readonly gaps: LogGap[] = [];
  private readonly batches: [string, BatchSides][] = [];
  /** The content store of each request and result of a Message Batch. A result can come many generations after its request. */
  private readonly batchContent = new WeakMap<DraftRequest | Answer, ContentStore>();
  private piece: GrowingLog | null = null;
  private readonly changedPieces = new Set<GrowingLog>();

  constructor(
    readonly name: string,
    private readonly limits: Limits,
    private readonly generationSize = GENERATION,
  ) {
    // Only the limits on a single record apply to the file. The limits on a whole import apply to each piece.
    const recordLimits = { ...NO_LIMITS, ...pick(limits, "recordBytes", "depth", "items", "expansion") };
    this.collector = new Collector({ limits: recordLimits, cache: new ValueCache() }, new Budget(recordLimits));
    this.source = this.collector.open(name);
    this.reader = new RecordReader(this.collector);
  }

  /** Whether the file has given no request, and nothing that another file needs, such as a batch result. */
  get isEmpty(): boolean {
    return this.requestCount === 0 && !this.source.supports;
  }

  /**
   * Reads every record that this chunk completes. `hasMore` holds the latest requests back, as the next chunk may answer them.
   */
  write(chunk: Uint8Array, hasMore = false): void {
    this.read(() => {
      const { json, budget } = this.collector;
      budget.receive(chunk.length);
      this.records ??= new (isOtlpProtobuf(chunk) ? ProtobufRecords : JsonRecords)(
        this.reader.sinkFor(this.source),
        json,
        budget,
      );
      this.records.write(chunk);
      this.records.flush();
      if (this.reader.needsAllContent && this.content.bytes > this.limits.contentBytes)
        throw new LimitError("contentBytes", this.limits);
    });
    this.fillPieces(hasMore ? RECENT_REQUESTS : 0);
    const hasFullStore = !this.reader.needsAllContent && this.content.bytes >= this.generationSize.contentBytes;
    if (hasFullStore || this.current.length >= this.generationSize.requests) this.beginGeneration();
  }

  /**
   * Frees the memory of a file that has gone quiet, except for the counts of repeats. More can still be written afterwards.
   * Returns false if something may be unfinished, such as a request that awaits its reply. Then call `end`, which reports it.
   */
  rest(): boolean {
    const watched = [...this.previous, ...this.current];
    const isUnanswered = ({ draft }: WatchedDraft): boolean => draft.answer === null;
    const awaitsReply = watched.slice(-RECENT_REQUESTS).some(isUnanswered) && !watched.every(isUnanswered);
    if (
      this.hasEnded ||
      awaitsReply ||
      this.reader.needsAllContent ||
      this.reader.hasUnreadSpans ||
      this.records?.releaseWindowIfIdle() === false
    )
      return false;
    this.fillPieces(0);
    while (this.previous.length + this.current.length > 0) this.beginGeneration();
    this.piece = null;
    this.reader.endFile(this.source, true);
    return !this.source.supports;
  }

  /** Finishes the file. A record that is cut off, or a response without its request, becomes a problem. */
  end(): this {
    this.read(() => this.records?.end());
    this.hasEnded = true;
    this.reader.endFile(this.source, true);
    this.reader.finish();
    this.collect();
    this.fillPieces(0);
    return this;
  }

  /** The pieces that are new or have grown since the last call, in the order of the file. */
  takePieces(): GrowingLog[] {
    const pieces = [...this.changedPieces];
    this.changedPieces.clear();
    return pieces;
  }

  /** Returns the problems since the last call. That makes room for more, as a collector lists a limited number. */
  takeProblems(): Problem[] {
    return this.collector.problems.splice(0);
  }

  /**
   * Returns the batch requests and results since the last call. The caller pairs them, since a result is often in another file.
   */
  takeBatches(): [string, BatchSides][] {
    return this.batches.splice(0);
  }

  /** Gives one of this file's batch requests the result that the file `from` has read. */
  answerBatchRequest(draft: DraftRequest, answer: Answer, from: GrowingFile): void {
    const content = this.batchContent.get(draft) as ContentStore;
    copyBody(answer, from.batchContent.get(answer) as ContentStore, content);
    draft.answer = answer;
    // A draft whose `repeat` is null is in no piece yet, and will take its answer along.
    if (draft.repeat !== null) this.addToPiece((piece) => piece.addDraft(draft, content), content);
  }

  private get content(): ContentStore {
    return this.collector.writer.content;
  }

  /** Runs one step of reading. If the step throws, as past a limit, the file ends, and what was read before stays available. */
  private read(step: () => void): void {
    if (this.hasEnded) return;
    try {
      step();
    } catch (error) {
      this.hasEnded = true;
      throw error;
    } finally {
      this.collect();
    }
  }

  /** Moves the new drafts, batches and gaps out of the collector. It must run before the content store is replaced. */
  private collect(): void {
    const { content, collector } = this;
    for (const draft of this.source.drafts.splice(0)) {
      draft.place.index = this.requestCount++;
      this.current.push({ draft, content });
    }
    for (const { draft, content: draftContent, sentAnswer } of this.previous) {
      if (draft.answer && draft.answer !== sentAnswer) copyBody(draft.answer, content, draftContent);
    }
    for (const [key, sides] of this.reader.batches.take()) {
      for (const half of [...sides.requests, ...pluck([...sides.results.values()], "answer")])
        this.batchContent.set(half, content);
      this.batches.push([key, sides]);
    }
    // An uploaded gap cannot name the requests around it, so no keys are needed. The server places it by the requests of its
    // piece.
    const gaps = collector.gaps.toGaps(() => "");
    collector.gaps.forgetFirst(gaps.length);
    this.gaps.push(...gaps);
  }

  /**
   * Puts each request that is new or has a new answer into a piece, and the gaps between them. The last `heldBack` requests
   * wait.
   */
  private fillPieces(heldBack: number): void {
    const ready = Math.max(0, this.current.length - heldBack);
    for (const watched of this.previous.concat(this.current.slice(0, ready))) {
      const { draft, content, sentAnswer } = watched;
      if (sentAnswer === draft.answer) continue;
      if (sentAnswer === undefined) {
        const sending = hashSending({ ...draft, params: hashKeyedParams(draft.params, content) });
        draft.repeat = this.sendings.add(sending, draft);
        this.addGapsToPieces(draft.place.line ?? 0);
      }
      watched.sentAnswer = draft.answer;
      this.addToPiece((piece) => piece.addDraft(draft, content), content);
    }
    this.addGapsToPieces(this.current[ready]?.draft.place.line ?? Infinity);
  }

  private addGapsToPieces(beforeLine: number): void {
    while (this.gaps[0] && (this.gaps[0].line ?? 0) < beforeLine) {
      const gap = this.gaps.shift() as LogGap;
      this.addToPiece((piece) => piece.addGap(gap), this.content);
    }
  }

  /** Calls `add` on the latest piece. If that refuses, starts a new piece on `content`. */
  private addToPiece(add: (piece: GrowingLog) => boolean, content: ContentStore): void {
    if (!this.piece || !add(this.piece)) {
      this.piece = new GrowingLog(this.name, content, this.limits);
      add(this.piece);
    }
    this.changedPieces.add(this.piece);
  }

  private beginGeneration(): void {
    this.reader.forgetDrafts(new Set(pluck(this.previous, "draft")));
    this.previous = this.current;
    this.current = [];
    this.generation++;
    if (!this.reader.needsAllContent) this.collector.renewContent();
  }
}

function copyBody({ response: { body } }: Answer, from: ContentStore, to: ContentStore): void {
  if (body !== null && !to.has(body)) to.put(Buffer.from(from.text(body)), body);
}
