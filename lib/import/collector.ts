import { counted } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { ValueCache } from "@/lib/json/value-cache";
import { ContentStore } from "@/lib/log/content-store";
import type { Problem } from "@/lib/log/log";
import { answerOf } from "./answer";
import { type Body, replyBody, replyOfEvents, requestJson } from "./api/bodies";
import { BodyFiles } from "./body-files";
import type { Budget } from "./budget";
import type { Answer, DraftRequest, ParsedRequest, RawResponse } from "./call";
import { ContentWriter } from "./content-writer";
import { draftOf } from "./draft";
import { explainEmpty, holdsUnreadableCalls, type Lookalike } from "./explanations";
import { GapList, type LostCall } from "./gap-list";
import { isNamedAsDocument, isNamedAsLog, skippedRecord } from "./lost-records";
import type { Source, SourceLine } from "./source";

const MAX_PROBLEMS = 1000;
const DRAFT_BYTES = 2048;

/** What formats hand their finds to. It holds one import. */
export class Collector {
  requestCount = 0;
  readonly files = new BodyFiles();
  readonly sources: Source[] = [];
  readonly problems: Problem[] = [];
  readonly gaps = new GapList();
  private unlistedProblems = 0;
  writer: ContentWriter;

  constructor(
    readonly json: JsonContext,
    readonly budget: Budget,
    content: ContentStore = new ContentStore(),
  ) {
    this.writer = new ContentWriter(json, budget, content);
  }

  /** Goes on with an empty store, so that an endless file does not fill the memory. Earlier drafts need the store that they had. */
  renewContent(): void {
    this.json.cache &&= new ValueCache();
    this.writer = new ContentWriter(this.json, this.budget, new ContentStore());
  }

  open(name: string): Source {
    const source = {
      name,
      format: null,
      drafts: [],
      passedOver: 0,
      problems: 0,
      hasText: false,
      supports: false,
      lookalike: null,
    };
    this.sources.push(source);
    return source;
  }

  requestJson(body: Body): JsonNode {
    return requestJson(body, this.json, this.budget);
  }

  request({ source, line }: SourceLine, call: ParsedRequest): DraftRequest {
    const draft = draftOf(call, { file: source.name, index: source.drafts.length, line }, this.writer, this.json);
    this.budget.hold(
      DRAFT_BYTES + JSON.stringify([draft.url, draft.model, draft.sessionHint, draft.tags, draft.headers, draft.betas]).length,
    );
    source.drafts.push(draft);
    this.requestCount++;
    return draft;
  }

  /** Stores a response, for the format to put on its draft now or later. */
  answer(raw: RawResponse): Answer | null {
    return this.held(
      answerOf(raw, replyBody(raw.body, (raw.status ?? 0) >= 400, this.json, this.budget), this.writer, this.json),
    );
  }

  answerOfEvents(events: string[]): Answer | null {
    return this.held(answerOf({}, replyOfEvents(events, this.json), this.writer, this.json));
  }

  /** For a record that is no call to Claude, or a second record of one. */
  passOver({ source }: SourceLine, lookalike: Lookalike | null): void {
    source.passedOver++;
    source.lookalike ??= lookalike;
  }

  /** For a call to Claude in a form that holds no usable request. It is a problem only where its file has nothing better. */
  passOverCall(where: SourceLine, lookalike: Lookalike | null, recordText: string): void {
    this.passOver(where, lookalike);
    this.gaps.add(where, skippedRecord(recordText));
  }

  /** The message must hold no text from the log. Every problem is a lost call, unless `lost` is null. */
  problem(where: SourceLine, message: string, lost: LostCall | null = { reason: "record_skipped" }): void {
    const { source, line } = where;
    source.problems++;
    if (this.problems.length < MAX_PROBLEMS) this.problems.push({ file: source.name, line, message });
    else this.unlistedProblems++;
    if (lost) this.gaps.add(where, lost);
  }

  /** Explains each file that gave nothing. */
  finish(): void {
    for (const source of this.sources.filter(({ drafts, supports }) => drafts.length === 0 && !supports)) {
      const message = explainEmpty(source, this.requestCount > 0);
      const isDamagedLog = source.hasText && source.passedOver === 0 && isNamedAsLog(source.name);
      const isLost = isDamagedLog || holdsUnreadableCalls(source.lookalike);
      if (message) this.problem({ source, line: null }, message, isLost ? { reason: "file_unreadable" } : null);
      if (isNamedAsDocument(source.name)) this.gaps.forget(source);
    }
    const lastListed = this.problems.at(-1);
    if (lastListed && this.unlistedProblems > 0)
      this.problems.push({
        ...lastListed,
        line: null,
        message: `Not listed: ${counted(this.unlistedProblems, "more problem")}.`,
      });
  }

  private held(answer: Answer | null): Answer | null {
    if (answer) this.budget.hold(512 + JSON.stringify(answer).length);
    return answer;
  }
}
