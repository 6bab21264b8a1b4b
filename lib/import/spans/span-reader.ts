import type { JsonNode } from "@/lib/json/node";
import { mayBeClaude } from "@/lib/model/api-route";
import { asObject, isObject, type Json } from "@/lib/model/json";
import { LimitError } from "@/lib/model/limits";
import { remembered } from "@/lib/model/maps";
import { counted } from "@/lib/model/words";
import { EXPLANATIONS, type Lookalike } from "../explanations";
import type { Reading } from "../formats/format";
import { readHttpCall } from "../formats/http-call";
import { OTLP, SPAN_FORMATS } from "../formats/registry";
import { plainValue } from "../forms/logged-json";
import type { Source, SourceLine } from "../source";
import { Resource, Span } from "./span";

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
}

export const isOtlp = (node: JsonNode): boolean => node.get("resourceSpans").isArray;

/** Hands each span to the format that recognises it. Most are no model calls, and are only counted. */
export class SpanReader {
  readonly counts: SpanCounts = { calls: 0, others: 0, rejected: 0 };
  private readonly unread = new Map<string | null, Map<Lookalike, Unread>>();
  private readonly readServices = new Set<string | null>();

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
      collector.problem(where, `${reason} The span was skipped.`);
    };
    try {
      if (!isObject(fields) || !Array.isArray(fields.attributes ?? [])) reject("A span is malformed.");
      else this.readSpan(where, new Span(fields, scope, resource, collector.json));
    } catch (error) {
      // What one attribute holds must not cost the other spans of its batch.
      if (!(error instanceof LimitError && (error.limit === "depth" || error.limit === "items"))) throw error;
      reject(error.message);
    }
  }

  private readSpan(where: SourceLine, span: Span): void {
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
      remembered(reasons, call, () => ({ source: where.source, line: where.line, count: 0 })).count++;
      collector.passOver(where, null);
      return;
    }
    // An exporter sends a batch again if it doubts that it arrived, so a span that comes twice is no retry.
    const facts = { format: format.id, startedAt: span.startedAt, sessionHint: span.session, tags: span.tags, repeat: 0 };
    const caveats = [...(call.caveats ?? []), ...(span.lostAttributes ? ["attribute_limit" as const] : [])];
    const draft = readHttpCall(where, { ...facts, ...call, caveats }, this.reading);
    this.counts[draft ? "calls" : "others"]++;
    if (draft) this.readServices.add(service);
  }

  forget(source: Source): void {
    for (const reasons of this.unread.values())
      for (const [reason, unread] of reasons) if (unread.source === source) reasons.delete(reason);
  }

  /** An SDK writes spans without content of its own accord, beside those of the instrumentation that a team has set up. */
  finish(): void {
    for (const [service, reasons] of this.unread) {
      for (const [reason, { count, ...where }] of reasons) {
        const isSecondRecord = reason === "anthropicHidden" && this.readServices.has(service);
        this.counts[isSecondRecord ? "others" : "rejected"] += count;
        if (!isSecondRecord)
          this.reading.collector.problem(where, `${counted(count, "call")} to Claude could not be read. ${EXPLANATIONS[reason]}`);
      }
    }
  }
}
