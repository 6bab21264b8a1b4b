import { asObject, isObject, type Json } from "@/lib/base/json";
import { remembered } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import { sessionClue } from "@/lib/log/gaps";
import { LimitError } from "@/lib/log/limits";
import { mayBeClaude } from "@/lib/model/api-route";
import type { DraftRequest } from "../call";
import { EXPLANATIONS, type Lookalike } from "../explanations";
import type { Reading } from "../formats/format";
import { readHttpCall } from "../formats/http-call";
import { OTLP, SPAN_FORMATS } from "../formats/registry";
import type { Source, SourceLine } from "../source";
import { plainValue } from "../translations/logged-json";
import { Resource, TraceSpan } from "./span";

/** What became of the spans of an import. */
export interface SpanCounts {
  /** Calls to Claude that were read. */
  calls: number;
  /** No call to Claude, or a second and emptier record of one. */
  others: number;
  /** Malformed, or a call whose request is not there. */
  rejected: number;
}

/** The calls of one service that could not be read, for one reason. */
interface Unread extends SourceLine {
  count: number;
  /** How many of them each session has. */
  bySession: Map<string | null, number>;
}

export const isOtlp = (node: JsonNode): boolean => node.get("resourceSpans").isArray;

/** Hands each span to the format that recognises it. Most are no model calls, and are only counted. */
export class SpanReader {
  readonly counts: SpanCounts = { calls: 0, others: 0, rejected: 0 };
  private readonly unread = new Map<string | null, Map<Lookalike, Unread>>();
  /** The calls that were read, by service. */
  private readonly drafts = new Map<string | null, DraftRequest[]>();

  constructor(private readonly reading: Reading) {}

  /** An export request in OTLP's JSON. */
  readExport(where: SourceLine, node: JsonNode): void {
    where.source.format ??= OTLP.id;
    for (const group of node.get("resourceSpans").items()) {
      const resource = new Resource(asObject(plainValue(group.get("resource"))));
      for (const scoped of group.get("scopeSpans").items()) {
        const scope = scoped.get("scope", "name").string() ?? "";
        for (const span of scoped.get("spans").items()) this.read(where, plainValue(span), scope, resource);
      }
    }
  }

  read(where: SourceLine, fields: Json, scope: string, resource: Resource): void {
    const { collector } = this.reading;
    collector.budget.step();
    const reject = (reason: string): void => {
      this.counts.rejected++;
      collector.problem(where, `${reason} The span was skipped.`, { reason: "span_rejected" });
    };
    try {
      if (!isObject(fields) || !Array.isArray(fields.attributes ?? [])) reject("A span is malformed.");
      else this.readSpan(where, new TraceSpan(fields, scope, resource, collector.json));
    } catch (error) {
      // What one attribute holds must not cost the other spans of its batch.
      if (!(error instanceof LimitError && (error.limit === "depth" || error.limit === "items"))) throw error;
      reject(error.message);
    }
  }

  private readSpan(where: SourceLine, span: TraceSpan): void {
    const { collector } = this.reading;
    const format = SPAN_FORMATS.find((candidate) => candidate.recognises(span));
    const names = format?.modelKeys.flatMap((key) => span.string(key) ?? []) ?? [];
    if (!format || (names.length > 0 && !names.some(mayBeClaude))) {
      this.counts.others++;
      collector.passOver(where, null);
      return;
    }
    const [call, service] = [format.read(span), span.resource.get("service.name")];
    if (typeof call === "string") {
      const reasons = remembered(this.unread, service, () => new Map<Lookalike, Unread>());
      const unread = remembered(
        reasons,
        call,
        (): Unread => ({ source: where.source, line: where.line, count: 0, bySession: new Map() }),
      );
      unread.count++;
      unread.bySession.set(span.session, (unread.bySession.get(span.session) ?? 0) + 1);
      collector.passOver(where, null);
      return;
    }
    // An exporter sends a batch again if it doubts that it arrived, so a span that comes twice is no retry.
    const facts = { format: format.id, startedAt: span.startedAt, sessionHint: span.session, tags: span.tags, repeat: 0 };
    const caveats = [...(call.caveats ?? []), ...(span.lostAttributes ? ["attribute_limit" as const] : [])];
    const draft = readHttpCall(where, { ...facts, ...call, caveats }, this.reading);
    this.counts[draft ? "calls" : "others"]++;
    if (draft) remembered(this.drafts, service, () => []).push(draft);
  }

  get hasUnread(): boolean {
    return this.unread.size > 0;
  }

  /** Each service keeps its last draft, since `finish` asks whether it had any. */
  forgetDrafts(drafts: Set<DraftRequest>): void {
    for (const [service, own] of this.drafts) {
      this.drafts.set(
        service,
        own.filter((draft) => !drafts.has(draft) || draft === own.at(-1)),
      );
    }
  }

  forget(source: Source): void {
    for (const reasons of this.unread.values())
      for (const [reason, unread] of reasons) if (unread.source === source) reasons.delete(reason);
  }

  /** An SDK writes spans without content of its own accord, beside those of the instrumentation that a team has set up. */
  finish(): void {
    for (const [service, reasons] of this.unread) {
      const beside = this.drafts.get(service) ?? [];
      for (const [reason, unread] of reasons) {
        const isSecondRecord = reason === "anthropicHidden" && beside.length > 0;
        this.counts[isSecondRecord ? "others" : "rejected"] += unread.count;
        if (!isSecondRecord) this.reportUnread(reason, unread, beside);
      }
    }
  }

  private reportUnread(reason: Lookalike, { count, bySession, ...where }: Unread, beside: DraftRequest[]): void {
    const { collector } = this.reading;
    collector.problem(where, `${counted(count, "call")} to Claude could not be read. ${EXPLANATIONS[reason]}`, null);
    for (const [sessionId, own] of bySession) {
      // The SDK's empty span may be the second record of a call that another batch has whole, so it accuses no stored session.
      const clues = sessionId === null || reason === "anthropicHidden" ? [] : [sessionClue(sessionId)];
      collector.gaps.add(where, { reason: "span_rejected", count: own, clues, beside, sessionId });
    }
  }
}
