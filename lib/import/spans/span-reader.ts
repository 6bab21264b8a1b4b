import type { Hash } from "@/lib/base/hash";
import { asObject, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import { toSessionClue } from "@/lib/log/gaps";
import { LimitError } from "@/lib/log/limits";
import { PYTHON_SPANS_USER_AGENT } from "@/lib/log/log";
import { mayBeClaude, parseRoute } from "@/lib/model/api-route";
import type { DraftRequest } from "../call";
import type { Reading, UnreadableCall } from "../formats/format";
import { readHttpCall } from "../formats/http-call";
import { OTLP, SPAN_FORMATS } from "../formats/registry";
import type { Source, SourceLine } from "../source";
import { toPlainValue } from "../translations/logged-json";
import { CallPlaces, findSpanPlace, type SpanPlace } from "./call-places";
import { isEvidentCallToClaude, namesClaude, UNKNOWN_WRITER } from "./evident-call";
import { Resource, TraceSpan } from "./span";
import { failedOverThinking, toFailurePlace, UNTRACED_REFUSAL } from "./untraced-refusal";

/** How many spans of an import ended in each way. */
export interface SpanCounts {
  /** Calls to Claude that were read. */
  calls: number;
  /** Spans that are not calls to Claude, or that are an empty duplicate of a call that was read. */
  others: number;
  /** Spans that are malformed, or that are calls to Claude without their request. */
  rejected: number;
}

/** What one service's spans came to. */
export interface ServiceOutcome {
  service: string | null;
  /** Whether any of its calls was read. */
  hasCalls: boolean;
  problems: UnreadableCall[];
}

/** What a server keeps of a batch beside its requests. */
export interface SpanSummary {
  counts: SpanCounts;
  /** The services that sent a call to Claude or a malformed span. */
  services: ServiceOutcome[];
  callPlaces: SpanPlace[];
}

/** Where a span was found, and whose it is. */
interface SpanOrigin extends SourceLine {
  service: string | null;
  session: string | null;
}

/** The calls of one service that could not be read for one reason, with the position of the first. */
interface UnreadCalls extends SourceLine, UnreadableCall {
  count: number;
  /** The number of those calls in each session. */
  bySession: Map<string | null, number>;
}

const NOT_A_REQUEST: UnreadableCall = {
  problem:
    "The spans name a Claude model, but their input is not a request to Claude in a form that this version reads. Capture the calls with `prefixscope record`.",
};

export const isOtlp = (node: JsonNode): boolean => node.get("resourceSpans").isArray;

/**
 * Hands each OpenTelemetry span to the format that recognises it. Most spans are not model calls, and are only counted.
 *
 * The hard case is a call to Claude whose span has no messages. That usually means that content capture is off, and the call is
 * lost. But Anthropic's SDK also writes such spans by default, next to the complete spans of the instrumentation that a team has
 * set up. Which case applies is known only after all spans, so these are collected by service and decided in `finish`.
 *
 * Likewise, a span that no format recognises but that names Claude is a lost call, unless it lies around or within a call that
 * is accounted for (call-places.ts).
 *
 * Invariant: every span is counted once in `counts`, and every rejected span leaves a gap.
 */
export class SpanReader {
  readonly counts: SpanCounts = { calls: 0, others: 0, rejected: 0 };
  /** By service, and then by problem. */
  private readonly unread = new Map<string | null, Map<string, UnreadCalls>>();
  /** The calls that were read, by service. */
  private readonly drafts = new Map<string | null, DraftRequest[]>();
  /** The problems that were reported for single spans, by service. */
  private readonly spanProblems = new Map<string | null, Set<string>>();
  private readonly places = new CallPlaces<SpanOrigin & { place: SpanPlace; lostCall: UnreadableCall }>(
    () => this.counts.others++,
  );

  constructor(private readonly reading: Reading) {}

  /** Reads an export request in OTLP's JSON encoding. */
  readExport(where: SourceLine, node: JsonNode): void {
    where.source.format ??= OTLP.id;
    for (const group of node.get("resourceSpans").items()) {
      const resource = new Resource(asObject(toPlainValue(group.get("resource"))));
      for (const scoped of group.get("scopeSpans").items()) {
        const scope = scoped.get("scope", "name").string() ?? "";
        for (const span of scoped.get("spans").items()) this.read(where, toPlainValue(span), scope, resource);
      }
    }
  }

  read(where: SourceLine, fields: Json, scope: string, resource: Resource): void {
    const { collector } = this.reading;
    collector.budget.step();
    const reject = (reason: string): void => {
      const problem = `${reason} The span was skipped.`;
      this.counts.rejected++;
      this.noteProblem(resource.get("service.name"), problem);
      collector.addProblem(where, problem, { reason: "span_rejected" });
    };
    try {
      if (!isObject(fields) || !Array.isArray(fields.attributes ?? [])) reject("A span is malformed.");
      else this.readSpan(where, new TraceSpan(fields, scope, resource, collector.json), fields);
    } catch (error) {
      // One attribute that is too deep or too long must not lose the other spans of its batch.
      if (!(error instanceof LimitError && (error.limit === "depth" || error.limit === "items"))) throw error;
      reject(error.message);
    }
  }

  private readSpan(where: SourceLine, span: TraceSpan, fields: JsonObject): void {
    const { collector } = this.reading;
    const format = SPAN_FORMATS.find((candidate) => candidate.recognises(span));
    const names = format?.modelKeys.flatMap((key) => span.string(key) ?? []) ?? [];
    // A gateway's alias for a model says nothing, but the reply's model can still name Claude.
    const call = format && (names.length === 0 || names.some(mayBeClaude) || namesClaude(span)) ? format.read(span) : null;
    const service = span.resource.get("service.name");
    const origin = { source: where.source, line: where.line, service, session: span.session };
    const place = findSpanPlace(fields);
    if (!format || !call) {
      collector.passOver(where, null);
      if (place && failedOverThinking(span)) this.addSuspect(origin, toFailurePlace(place), UNTRACED_REFUSAL);
      else if (!format && isEvidentCallToClaude(span)) this.addSuspect(origin, place, UNKNOWN_WRITER);
      else this.counts.others++;
      return;
    }
    const hasFailed = span.failed || (!("problem" in call) && (call.response?.status ?? 0) >= 400);
    if (place) this.places.addCall(place);
    if (place && hasFailed) this.places.addCall(toFailurePlace(place));
    if ("problem" in call) {
      collector.passOver(where, null);
      this.addUnread(origin, call);
      return;
    }
    // `repeat: 0` makes equal spans one request. An exporter resends a batch that may not have arrived, and that is not a retry.
    const facts = { format: format.id, startedAt: span.startedAt, sessionHint: span.session, tags: span.tags, repeat: 0 };
    const caveats = [...(call.caveats ?? []), ...(span.hasLostAttributes ? ["attribute_limit" as const] : [])];
    const earlierProblems = where.source.problems;
    const draft = readHttpCall(where, { ...facts, ...call, caveats }, this.reading);
    const hasProblem = where.source.problems > earlierProblems;
    if (hasProblem) this.noteProblem(service, collector.problems.at(-1)?.message ?? NOT_A_REQUEST.problem);
    if (!draft) {
      const isBatch = parseRoute(call.url ?? null).kind.startsWith("batch");
      if (hasProblem) this.counts.rejected++;
      else if (!isBatch && isEvidentCallToClaude(span)) this.addUnread(origin, NOT_A_REQUEST);
      else this.counts.others++;
      return;
    }
    this.counts.calls++;
    // Recipes are chosen by the user agent, which a span lacks. The resource still shows that the program is in Python.
    if (span.isFromPython) draft.headers = { "user-agent": PYTHON_SPANS_USER_AGENT, ...draft.headers };
    getOrCreate(this.drafts, service, () => []).push(draft);
  }

  private noteProblem(service: string | null, problem: string): void {
    getOrCreate(this.spanProblems, service, () => new Set()).add(problem);
  }

  private addUnread({ source, line, service, session }: SpanOrigin, call: UnreadableCall): void {
    const reasons = getOrCreate(this.unread, service, () => new Map<string, UnreadCalls>());
    const unread = getOrCreate(
      reasons,
      call.problem,
      (): UnreadCalls => ({ ...call, source, line, count: 0, bySession: new Map() }),
    );
    unread.count++;
    unread.bySession.set(session, (unread.bySession.get(session) ?? 0) + 1);
  }

  private addSuspect(origin: SpanOrigin, place: SpanPlace | null, lostCall: UnreadableCall): void {
    if (this.places.isFull) this.settleSuspects();
    if (place) this.places.addSuspect({ ...origin, place, lostCall });
    else this.addUnread(origin, lostCall);
  }

  private settleSuspects(): void {
    for (const suspect of this.places.takeSuspects()) this.addUnread(suspect, suspect.lostCall);
  }

  /** Before `finish`, clears the suspects that lie around or within a call of an earlier batch. */
  async consultEarlierCalls(findCalls: (traces: Hash[]) => Promise<SpanPlace[]>): Promise<void> {
    const traces = this.places.suspectTraces;
    if (traces.length > 0) for (const call of await findCalls(traces)) this.places.clearSuspectsAround(call);
  }

  get hasUnread(): boolean {
    return this.unread.size > 0 || this.places.suspectTraces.length > 0;
  }

  /** Keeps each service's last draft, because `finish` needs to know whether the service had any. */
  forgetDrafts(drafts: Set<DraftRequest>): void {
    for (const [service, serviceDrafts] of this.drafts) {
      this.drafts.set(
        service,
        serviceDrafts.filter((draft) => !drafts.has(draft) || draft === serviceDrafts.at(-1)),
      );
    }
  }

  /** Discards the unread calls of a file that failed its checksum. */
  forget(source: Source): void {
    for (const suspect of this.places.takeSuspects()) if (suspect.source !== source) this.places.addSuspect(suspect);
    for (const reasons of this.unread.values())
      for (const [reason, unread] of reasons) if (unread.source === source) reasons.delete(reason);
  }

  /**
   * Reports the calls that could not be read. The Anthropic SDK's empty spans are ignored if their service also has readable
   * calls.
   */
  finish(): void {
    this.settleSuspects();
    for (const [service, reasons] of this.unread) {
      const beside = this.drafts.get(service) ?? [];
      for (const unread of reasons.values()) {
        const isDuplicate = unread.mayBeDuplicate && beside.length > 0;
        this.counts[isDuplicate ? "others" : "rejected"] += unread.count;
        if (!isDuplicate) this.reportUnread(unread, beside);
      }
    }
  }

  /** Call this after `finish`. */
  summarise(): SpanSummary {
    const names = new Set([...this.drafts.keys(), ...this.unread.keys(), ...this.spanProblems.keys()]);
    const services = [...names].map((service): ServiceOutcome => {
      const unread = [...(this.unread.get(service)?.values() ?? [])].map(({ problem, mayBeDuplicate }) => ({
        problem: `Calls to Claude could not be read. ${problem}`,
        mayBeDuplicate,
      }));
      const single = [...(this.spanProblems.get(service) ?? [])].map((problem) => ({ problem }));
      return { service, hasCalls: this.drafts.has(service), problems: [...unread, ...single] };
    });
    return { counts: this.counts, services, callPlaces: this.places.listCalls() };
  }

  private reportUnread({ problem, mayBeDuplicate, count, bySession, ...where }: UnreadCalls, beside: DraftRequest[]): void {
    const { collector } = this.reading;
    collector.addProblem(where, `${formatCount(count, "call")} to Claude could not be read. ${problem}`, null);
    for (const [sessionId, sessionCount] of bySession) {
      // An empty SDK span may duplicate a call that another batch has in full, so its gap gets no clue that ties it to a stored
      // session.
      const clues = sessionId === null || mayBeDuplicate ? [] : [toSessionClue(sessionId)];
      collector.gaps.add(where, { reason: "span_rejected", count: sessionCount, clues, beside, sessionId });
    }
  }
}
