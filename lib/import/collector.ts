import { getOrCreate } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { ValueCache } from "@/lib/json/value-cache";
import { ContentStore } from "@/lib/log/content-store";
import type { Problem } from "@/lib/log/log";
import { storeAnswer } from "./answer";
import { type Body, parseRequestBody, readReplyBody } from "./api/bodies";
import type { ReplyBody } from "./api/stream";
import { BodyFiles } from "./body-files";
import type { Budget } from "./budget";
import type { Answer, DraftRequest, ParsedRequest, RawResponse } from "./call";
import { ChatVendors } from "./chat-vendors";
import { ContentWriter } from "./content-writer";
import { createDraft } from "./draft";
import { EXPLANATIONS, explainEmpty, hasUnreadableCalls, type Lookalike } from "./explanations";
import { GapList, type LostCall } from "./gap-list";
import { describeSkippedRecord, isNamedAsDocument, isNamedAsLog } from "./lost-records";
import { explainOwnExport } from "./own-exports";
import type { Source, SourceLine } from "./source";

const MAX_PROBLEMS = 1000;
/** About the memory that a draft takes, beside its content and its labels. */
const DRAFT_BYTES = 2048;

/** Nothing in a report is a lost call. A request shows that a log was joined to it, and the usual rules apply from there on. */
const isOnlyOwnExport = ({ isOwnExport, drafts }: Source): boolean => isOwnExport && drafts.length === 0;

/**
 * Gathers one import's requests, responses, problems and gaps as the formats' readers find them.
 *
 * Problem: some twenty formats must all store content once, mask credentials, stay within the memory budget and own up to what
 * they skip. So a reader only recognises records, and does the rest through the methods here.
 *
 * Example: for three lines, a reader calls `addRequest` and `storeResponse` for a call to Claude, `passOver` for a call to another
 * service, and `addProblem` for a line that is cut off. The import then has one request, one problem and one gap.
 *
 * Invariant: a record that may have been a call to Claude ends as a request or as a gap. A problem is a gap by default, so a log
 * with a skipped record is never reported as healthy.
 */
export class Collector {
  requestCount = 0;
  readonly files = new BodyFiles();
  readonly sources: Source[] = [];
  readonly problems: Problem[] = [];
  readonly gaps = new GapList();
  readonly chatVendors = new ChatVendors();
  private readonly explained = new WeakMap<Source, Set<Lookalike>>();
  private unlistedProblems = 0;
  writer: ContentWriter;

  constructor(
    readonly json: JsonContext,
    readonly budget: Budget,
    content: ContentStore = new ContentStore(),
  ) {
    this.writer = new ContentWriter(json, budget, content);
  }

  /**
   * Switches to an empty content store, so that an endless file does not fill the memory. Earlier drafts still need the old
   * store.
   */
  renewContent(): void {
    this.json.cache &&= new ValueCache();
    this.writer = new ContentWriter(this.json, this.budget, new ContentStore());
  }

  /** Starts a file. */
  open(name: string): Source {
    const source = {
      name,
      format: null,
      drafts: [],
      passedOver: 0,
      problems: 0,
      hasText: false,
      supports: false,
      isOwnExport: false,
      lookalike: null,
    };
    this.sources.push(source);
    return source;
  }

  /** Explains a file that is one of our own exports and no log. */
  noteFileStart(source: Source, text: string): void {
    const explanation = explainOwnExport(text);
    if (explanation === null) return;
    this.addProblem({ source, line: null }, explanation, null);
    source.isOwnExport = true;
  }

  /** Decodes a request's body, however the log holds it. */
  decodeRequestBody(body: Body): JsonNode {
    return parseRequestBody(body, this.json, this.budget);
  }

  /** Stores a request and adds it to its file. */
  addRequest({ source, line }: SourceLine, call: ParsedRequest): DraftRequest {
    const draft = createDraft(call, { file: source.name, index: source.drafts.length, line }, this.writer, this.json);
    this.budget.hold(
      DRAFT_BYTES + JSON.stringify([draft.url, draft.model, draft.sessionHint, draft.tags, draft.headers, draft.betas]).length,
    );
    source.drafts.push(draft);
    this.requestCount++;
    return draft;
  }

  /** Stores a response. The caller assigns it to a draft's `answer`, now or when the request is found. */
  storeResponse(raw: RawResponse): Answer | null {
    return this.storeReply(raw, this.decodeResponse(raw));
  }

  /** The first half of `storeResponse`, for a reader that must see the reply before it decides to keep the call. */
  decodeResponse({ status, body }: RawResponse): ReplyBody {
    return readReplyBody(body, (status ?? 0) >= 400, this.json, this.budget);
  }

  /** The second half of `storeResponse`. */
  storeReply(raw: Omit<RawResponse, "body">, reply: ReplyBody): Answer | null {
    return this.countMemory(storeAnswer(raw, reply, this.writer, this.json));
  }

  /**
   * Skips a record that is no call to Claude, or is a second record of one. `lookalike` helps to explain a file with no
   * requests.
   */
  passOver({ source }: SourceLine, lookalike: Lookalike | null): void {
    if (isOnlyOwnExport(source)) return;
    source.passedOver++;
    source.lookalike ??= lookalike;
  }

  /**
   * Skips a call to Claude whose record holds no usable request. That is a gap, and a problem only if the file gives no
   * requests.
   */
  passOverCall(where: SourceLine, lookalike: Lookalike | null, recordText: string): void {
    this.passOver(where, lookalike);
    if (!isOnlyOwnExport(where.source)) this.gaps.add(where, describeSkippedRecord(recordText));
  }

  /** Like `passOverCall`, but explains the gap once for each file, even if the file gives other requests. */
  passOverAndExplainCall(where: SourceLine, lookalike: Lookalike, recordText: string): void {
    this.passOverCall(where, null, recordText);
    const explained = getOrCreate(this.explained, where.source, () => new Set<Lookalike>());
    if (!explained.has(lookalike)) this.addProblem(where, EXPLANATIONS[lookalike], null);
    explained.add(lookalike);
  }

  /** Reports a problem, and also records a gap unless `lost` is null. The message must not quote the log. */
  addProblem(where: SourceLine, message: string, lost: LostCall | null = { reason: "record_skipped" }): void {
    const { source, line } = where;
    if (isOnlyOwnExport(source)) return;
    source.problems++;
    if (this.problems.length < MAX_PROBLEMS) this.problems.push({ file: source.name, line, message });
    else this.unlistedProblems++;
    if (lost) this.gaps.add(where, lost);
  }

  /** Adds a problem that explains each file without requests, and one that counts the problems beyond `MAX_PROBLEMS`. */
  finish(): void {
    for (const source of this.sources.filter(({ drafts, supports }) => drafts.length === 0 && !supports)) {
      const message = explainEmpty(source, this.requestCount > 0);
      const isDamagedLog = source.hasText && source.passedOver === 0 && isNamedAsLog(source.name);
      const isLost = isDamagedLog || hasUnreadableCalls(source.lookalike);
      if (message) this.addProblem({ source, line: null }, message, isLost ? { reason: "file_unreadable" } : null);
      if (isNamedAsDocument(source.name)) this.gaps.forget(source);
    }
    const lastListed = this.problems.at(-1);
    if (lastListed && this.unlistedProblems > 0)
      this.problems.push({
        ...lastListed,
        line: null,
        message: `Not listed: ${formatCount(this.unlistedProblems, "more problem")}.`,
      });
  }

  private countMemory(answer: Answer | null): Answer | null {
    if (answer) this.budget.hold(512 + JSON.stringify(answer).length);
    return answer;
  }
}
