import { getOrCreate } from "@/lib/base/maps";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { decodeBodyText } from "../api/bodies";
import type { Answer, DraftRequest, HttpCall, ParsedRequest } from "../call";
import type { Collector } from "../collector";
import type { Source, SourceLine } from "../source";

export interface BatchResult {
  where: SourceLine;
  answer: Answer;
}

/**
 * The requests and results that have one `custom_id` in one batch. Results are keyed by their body's hash, which removes
 * repeats.
 */
export interface BatchSides {
  requests: DraftRequest[];
  results: Map<string | null, BatchResult>;
}

/** A key that is equal for requests with the same body. */
export const getBodyKey = ({ params, system, tools, messages }: DraftRequest): string =>
  [params, system, tools, messages?.hash].join();

/**
 * Returns why these requests cannot be paired with `resultCount` distinct results, or null if they can. An ambiguous pairing is
 * refused, because a wrong pair would give a wrong verdict.
 */
export function findJoinFault(requests: DraftRequest[], resultCount: number): string | null {
  if (requests.length === 0) return "No request has this batch result's custom_id. Import the requests with their results.";
  const isUnambiguous = new Set(requests.map(getBodyKey)).size === 1 && resultCount === 1;
  return isUnambiguous ? null : "Several batches use this result's custom_id. Import each batch by itself.";
}

/** Joins the requests and results of Message Batches on `custom_id`, which is unique only within one batch. */
export class BatchJoin {
  private sides = new Map<string, BatchSides>();

  constructor(private readonly collector: Collector) {}

  addRequest(where: SourceLine, item: JsonNode, call: Omit<ParsedRequest, "body">, batchId: string | null): void {
    const body = item.get("params");
    if (body.get("messages").isArray)
      this.getSides(item, batchId).requests.push(this.collector.addRequest(where, { ...call, body, endpoint: "batch" }));
    else this.collector.addProblem(where, "This batch request has no list of messages. It was skipped.");
  }

  /** A request that was cancelled or that expired has no reply. */
  addResult({ source, line }: SourceLine, item: JsonNode, batchId: string | null): void {
    const answer = this.collector.storeResponse({ body: item.get("result").any("message", "error") });
    if (!answer) return;
    source.supports = true;
    this.getSides(item, batchId).results.set(answer.response.body, { where: { source, line }, answer });
  }

  /** Reads the HTTP call that creates a batch. */
  readCreation(where: SourceLine, call: HttpCall, body: JsonNode): void {
    const batchId = call.response && this.collector.decodeRequestBody(call.response.body).get("id").string();
    for (const item of body.get("requests").items()) this.addRequest(where, item, call, batchId);
  }

  /** Reads the HTTP call that fetches a batch's results, whose response is JSON Lines. */
  readResults(where: SourceLine, { url, response }: HttpCall): void {
    const batchId = /batches\/([^/]+)\/results/.exec(url ?? "")?.[1] ?? null;
    const lines = response ? decodeBodyText(response.body, this.collector.budget) : "";
    for (const [line] of lines.matchAll(/^\{[^\n]*/gm)) this.addResult(where, parseJson(line, this.collector.json), batchId);
  }

  /** Discards the requests and results of a file that failed its checksum. */
  forget(source: Source): void {
    const fileDrafts = new Set(source.drafts);
    for (const sides of this.sides.values()) {
      sides.requests = sides.requests.filter((draft) => !fileDrafts.has(draft));
      for (const [body, { where }] of sides.results) if (where.source === source) sides.results.delete(body);
    }
  }

  /** Returns and clears everything read so far, for a caller that does the joining across files itself. */
  take(): Map<string, BatchSides> {
    const { sides } = this;
    this.sides = new Map();
    return sides;
  }

  finish(): void {
    for (const { requests, results } of this.sides.values()) {
      const fault = findJoinFault(requests, results.size);
      for (const { where, answer } of results.values()) {
        if (fault) this.collector.addProblem(where, fault);
        else for (const request of requests) request.answer = answer;
      }
    }
  }

  private getSides(item: JsonNode, batchId: string | null): BatchSides {
    const key = JSON.stringify([batchId, item.get("custom_id").text()]);
    return getOrCreate(this.sides, key, () => ({ requests: [], results: new Map() }));
  }
}
