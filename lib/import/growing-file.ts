import { pick, pluck } from "@/lib/base/maps";
import { ValueCache } from "@/lib/json/value-cache";
import type { ContentStore } from "@/lib/log/content-store";
import type { LogGap } from "@/lib/log/gaps";
import { LimitError, type Limits, NO_LIMITS } from "@/lib/log/limits";
import type { Problem } from "@/lib/log/log";
import { Budget } from "./budget";
import type { Answer, DraftRequest } from "./call";
import { Collector } from "./collector";
import { countSending, hashSending } from "./deduplicate/merge";
import { SendingCounts } from "./deduplicate/sending-counts";
import { JsonRecords } from "./files/json-records";
import type { Sides } from "./formats/batch-join";
import { RecordReader } from "./formats/record-reader";
import { GrowingLog } from "./growing-log";
import type { Source } from "./source";

/**
 * Reads a file of JSON text that is still being written, and hands on what is new in pieces that each fit one upload.
 *
 * The file can be endless, so it is read in generations of 5,000 requests, each with its own content store. Only the last two are
 * kept, for the replies that a later record may bring. If request 9,000 is answered after request 12,000, it is handed on again
 * with its reply. If request 10 is answered then, that is a problem and a gap.
 *
 * Each request gets the keys that an import of the whole file gives it. For that, only the counts of repeats outlive a generation.
 */

export interface GenerationSize {
  requests: number;
  contentBytes: number;
}

const GENERATION: GenerationSize = { requests: 5000, contentBytes: 128 * 1024 * 1024 };
/** The next records can bring, complete or take back the reply of a recent request. So many count as recent. */
const RECENT_REQUESTS = 200;

interface WatchedDraft {
  draft: DraftRequest;
  content: ContentStore;
  /** The answer that it had when it was last handed on. Undefined before the first time. */
  handedOn?: Answer | null;
}

export class GrowingFile {
  /** The number of generations that have ended. */
  generation = 0;
  private readonly collector: Collector;
  private readonly source: Source;
  private readonly reader: RecordReader;
  private readonly records: JsonRecords;
  private readonly sendings = new SendingCounts();
  private requestCount = 0;
  private hasEnded = false;
  private current: WatchedDraft[] = [];
  private previous: WatchedDraft[] = [];
  /** The gaps that are in no piece yet. */
  private readonly gaps: LogGap[] = [];
  private readonly batches: [string, Sides][] = [];
  /** Where the texts of each half of a batch are. Its other half can come many generations later. */
  private readonly batchContent = new WeakMap<DraftRequest | Answer, ContentStore>();
  private piece: GrowingLog | null = null;
  private readonly changedPieces = new Set<GrowingLog>();

  constructor(
    readonly name: string,
    private readonly limits: Limits,
    private readonly generationSize = GENERATION,
  ) {
    // The limits of a whole import hold for each piece, and those of a record hold here.
    const ofRecords = { ...NO_LIMITS, ...pick(limits, "recordBytes", "depth", "items", "expansion") };
    this.collector = new Collector({ limits: ofRecords, cache: new ValueCache() }, new Budget(ofRecords));
    const { json, budget } = this.collector;
    this.source = this.collector.open(name);
    this.reader = new RecordReader(this.collector);
    this.records = new JsonRecords(this.reader.sinkFor(this.source), json, budget);
  }

  /** It has no request, and nothing for another file's. */
  get isEmpty(): boolean {
    return this.requestCount === 0 && !this.source.supports;
  }

  /** Reads every record that is whole by now. With `hasMore`, the file is known to go on, and recent requests wait for that. */
  write(chunk: Uint8Array, hasMore = false): void {
    this.read(() => {
      this.collector.budget.receive(chunk.length);
      this.records.write(chunk);
      this.records.flush();
      if (this.reader.needsAllContent && this.content.bytes > this.limits.contentBytes)
        throw new LimitError("contentBytes", this.limits);
    });
    this.handOn(hasMore ? RECENT_REQUESTS : 0);
    const hasFullStore = !this.reader.needsAllContent && this.content.bytes >= this.generationSize.contentBytes;
    if (hasFullStore || this.current.length >= this.generationSize.requests) this.beginGeneration();
  }

  /**
   * For a file that has gone quiet: frees all but the counts of repeats, and stays ready to read on. Returns false if something
   * may be unfinished. Call `end` then, which says what.
   */
  rest(): boolean {
    const watched = [...this.previous, ...this.current];
    const isOpen = ({ draft }: WatchedDraft): boolean => draft.answer === null;
    const awaitsReply = watched.slice(-RECENT_REQUESTS).some(isOpen) && !watched.every(isOpen);
    if (this.hasEnded || awaitsReply || this.reader.needsAllContent || this.reader.hasUnreadSpans || !this.records.rest())
      return false;
    this.handOn(0);
    while (this.previous.length + this.current.length > 0) this.beginGeneration();
    this.piece = null;
    this.reader.endFile(this.source, true);
    return !this.source.supports;
  }

  /** No more will come. What is cut off, or lacks its other half, becomes a problem. */
  end(): this {
    this.read(() => this.records.end());
    this.hasEnded = true;
    this.reader.endFile(this.source, true);
    this.reader.finish();
    this.collect();
    this.handOn(0);
    return this;
  }

  /** The pieces that are new or have grown since the last call, in the order of the file. */
  takePieces(): GrowingLog[] {
    const pieces = [...this.changedPieces];
    this.changedPieces.clear();
    return pieces;
  }

  /** Returns the problems since the last call. Taking them makes room, as an import lists only so many. */
  takeProblems(): Problem[] {
    return this.collector.problems.splice(0);
  }

  /** The halves of Message Batches since the last call. The caller joins them, since a result is often in another file. */
  takeBatches(): [string, Sides][] {
    return this.batches.splice(0);
  }

  /** Gives a batch request of this file the result that some file has read. */
  answerBatchRequest(draft: DraftRequest, answer: Answer, from: GrowingFile): void {
    const content = this.batchContent.get(draft) as ContentStore;
    copyBody(answer, from.batchContent.get(answer) as ContentStore, content);
    draft.answer = answer;
    // A draft without a counted repeat has yet to be handed on, and then goes with its answer.
    if (draft.repeat !== null) this.addToPiece((piece) => piece.addDraft(draft, content), content);
  }

  private get content(): ContentStore {
    return this.collector.writer.content;
  }

  /** A step that passes a limit is the last, and what came before it can still be had. */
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

  /** Takes over what the formats have found, while the current store still has its texts. */
  private collect(): void {
    const { content, collector } = this;
    for (const draft of this.source.drafts.splice(0)) {
      draft.place.index = this.requestCount++;
      this.current.push({ draft, content });
    }
    for (const { draft, content: own, handedOn } of this.previous) {
      if (draft.answer && draft.answer !== handedOn) copyBody(draft.answer, content, own);
    }
    for (const [key, sides] of this.reader.batches.take()) {
      for (const half of [...sides.requests, ...pluck([...sides.results.values()], "answer")])
        this.batchContent.set(half, content);
      this.batches.push([key, sides]);
    }
    // A gap's line names no neighbours. The server takes the requests of its piece for those.
    const gaps = collector.gaps.toGaps(() => "");
    collector.gaps.forgetFirst(gaps.length);
    this.gaps.push(...gaps);
  }

  /** Puts the requests that are new or have another answer into pieces, except for the last few, with the gaps among them. */
  private handOn(heldBack: number): void {
    const ready = Math.max(0, this.current.length - heldBack);
    for (const watched of this.previous.concat(this.current.slice(0, ready))) {
      const { draft, content, handedOn } = watched;
      if (handedOn === draft.answer) continue;
      if (handedOn === undefined) {
        draft.repeat = this.sendings.update(hashSending(draft), (earlier) => countSending(draft, earlier)).repeat;
        this.handOnGaps(draft.place.line ?? 0);
      }
      watched.handedOn = draft.answer;
      this.addToPiece((piece) => piece.addDraft(draft, content), content);
    }
    this.handOnGaps(this.current[ready]?.draft.place.line ?? Infinity);
  }

  private handOnGaps(beforeLine: number): void {
    while (this.gaps[0] && (this.gaps[0].line ?? 0) < beforeLine) {
      const gap = this.gaps.shift() as LogGap;
      this.addToPiece((piece) => piece.addGap(gap), this.content);
    }
  }

  /** Tries the latest piece, and else begins one over `content`. */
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
