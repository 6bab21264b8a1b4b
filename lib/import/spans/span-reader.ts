import { asObject, isObject, type Json } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import { toSessionClue } from "@/lib/log/gaps";
import { LimitError } from "@/lib/log/limits";
import { PYTHON_SPANS_USER_AGENT } from "@/lib/log/log";
import { mayBeClaude } from "@/lib/model/api-route";
import type { DraftRequest } from "../call";
import type { Reading, UnreadableCall } from "../formats/format";
import { readHttpCall } from "../formats/http-call";
import { OTLP, SPAN_FORMATS } from "../formats/registry";
import type { Source, SourceLine } from "../source";
import { toPlainValue } from "../translations/logged-json";
import { Resource, TraceSpan } from "./span";

/** How many spans of an import ended in each way. */
export interface SpanCounts {
  /** Calls to Claude that were read. */
  calls: number;
  /** Spans that are not calls to Claude, or that are an empty duplicate of a call that was read. */
  others: number;
  /** Spans that are malformed, or that are calls to Claude without their request. */
  rejected: number;
}

/** The calls of one service that could not be read for one reason, with the position of the first. */
interface UnreadCalls extends SourceLine, UnreadableCall {
  count: number;
  /** The number of those calls in each session. */
  bySession: Map<string | null, number>;
}

export const isOtlp = (node: JsonNode): boolean => node.get("resourceSpans").isArray;

/**
 * Hands each OpenTelemetry span to the format that recognises it. Most spans are not model calls, and are only counted.
 *
 * The hard case is a call to Claude whose span has no messages. That usually means that content capture is off, and the call is
 * lost. But Anthropic's SDK also writes such spans by default, next to the complete spans of the instrumentation that a team has
 * set up. Which case applies is known only after all spans, so these are collected by service and decided in `finish`.
 *
 * Invariant: every span is counted once in `counts`, and every rejected span leaves a gap.
 */
export class SpanReader {
  readonly counts: SpanCounts = { calls: 0, others: 0, rejected: 0 };
  /** By service, and then by problem. */
  private readonly unread = new Map<string | null, Map<string, UnreadCalls>>();
  /** The calls that were read, by service. */
  private readonly drafts = new Map<string | null, DraftRequest[]>();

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
      this.counts.rejected++;
      collector.addProblem(where, `${reason} The span was skipped.`, { reason: "span_rejected" });
    };
    try {
      if (!isObject(fields) || !Array.isArray(fields.attributes ?? [])) reject("A span is malformed.");
      else this.readSpan(where, new TraceSpan(fields, scope, resource, collector.json));
    } catch (error) {
      // One attribute that is too deep or too long must not lose the other spans of its batch.
      if (!(error instanceof LimitError && (error.limit === "depth" || error.limit === "items"))) throw error;
      reject(error.message);
    }
  }

  private readSpan(where: SourceLine, span: TraceSpan): void {
    const { collector } = this.reading;
    const format = SPAN_FORMATS.find((candidate) => candidate.recognises(span));
    const names = format?.modelKeys.flatMap((key) => span.string(key) ?? []) ?? [];
    const call = format && (names.length === 0 || names.some(mayBeClaude)) ? format.read(span) : null;
    if (!format || !call) {
      this.counts.others++;
      collector.passOver(where, null);
      return;
    }
    const service = span.resource.get("service.name");
    if ("problem" in call) {
      const reasons = getOrCreate(this.unread, service, () => new Map<string, UnreadCalls>());
      const unread = getOrCreate(
        reasons,
        call.problem,
        (): UnreadCalls => ({ ...call, source: where.source, line: where.line, count: 0, bySession: new Map() }),
      );
      unread.count++;
      unread.bySession.set(span.session, (unread.bySession.get(span.session) ?? 0) + 1);
      collector.passOver(where, null);
      return;
    }
    // `repeat: 0` makes equal spans one request. An exporter resends a batch that may not have arrived, and that is not a retry.
    const facts = { format: format.id, startedAt: span.startedAt, sessionHint: span.session, tags: span.tags, repeat: 0 };
    const caveats = [...(call.caveats ?? []), ...(span.hasLostAttributes ? ["attribute_limit" as const] : [])];
    const draft = readHttpCall(where, { ...facts, ...call, caveats }, this.reading);
    this.counts[draft ? "calls" : "others"]++;
    if (!draft) return;
    // Recipes are chosen by the user agent, which a span lacks. The resource still shows that the program is in Python.
    if (span.isFromPython) draft.headers = { "user-agent": PYTHON_SPANS_USER_AGENT, ...draft.headers };
    getOrCreate(this.drafts, service, () => []).push(draft);
  }

  get hasUnread(): boolean {
    return this.unread.size > 0;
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
    for (const reasons of this.unread.values())
      for (const [reason, unread] of reasons) if (unread.source === source) reasons.delete(reason);
  }

  /**
   * Reports the calls that could not be read. The Anthropic SDK's empty spans are ignored if their service also has readable
   * calls.
   */
  finish(): void {
    for (const [service, reasons] of this.unread) {
      const beside = this.drafts.get(service) ?? [];
      for (const unread of reasons.values()) {
        const isDuplicate = unread.mayBeDuplicate && beside.length > 0;
        this.counts[isDuplicate ? "others" : "rejected"] += unread.count;
        if (!isDuplicate) this.reportUnread(unread, beside);
      }
    }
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
