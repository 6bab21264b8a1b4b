import { remembered } from "@/lib/base/maps";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { bodyString } from "../api/bodies";
import type { Answer, DraftRequest, HttpCall, ParsedRequest } from "../call";
import type { Collector } from "../collector";
import type { Source, SourceLine } from "../source";

export interface BatchResult {
  where: SourceLine;
  answer: Answer;
}

/** What has one `custom_id` in one batch. Results are kept by their body. */
export interface Sides {
  requests: DraftRequest[];
  results: Map<string | null, BatchResult>;
}

/** Equal for requests with the same body. */
export const requestMark = ({ params, system, tools, messages }: DraftRequest): string =>
  [params, system, tools, messages?.hash].join();

/** Why so many distinct results cannot answer these requests. A wrong pair would mean a wrong verdict. */
export function joinFault(requests: DraftRequest[], results: number): string | null {
  if (requests.length === 0) return "No request has this batch result's custom_id. Import the requests with their results.";
  const isClear = new Set(requests.map(requestMark)).size === 1 && results === 1;
  return isClear ? null : "Several batches use this result's custom_id. Import each batch by itself.";
}

/** Joins the requests and results of Message Batches on `custom_id`, which is unique only within one batch. */
export class BatchJoin {
  private sides = new Map<string, Sides>();

  constructor(private readonly collector: Collector) {}

  addRequest(where: SourceLine, item: JsonNode, call: Omit<ParsedRequest, "body">, batchId: string | null): void {
    const body = item.get("params");
    if (body.get("messages").isArray)
      this.sidesOf(item, batchId).requests.push(this.collector.request(where, { ...call, body, endpoint: "batch" }));
    else this.collector.problem(where, "This batch request has no list of messages. It was skipped.");
  }

  /** A request that was cancelled or that expired has no reply. */
  addResult({ source, line }: SourceLine, item: JsonNode, batchId: string | null): void {
    const answer = this.collector.answer({ body: item.get("result").any("message", "error") });
    if (!answer) return;
    source.supports = true;
    this.sidesOf(item, batchId).results.set(answer.response.body, { where: { source, line }, answer });
  }

  /** The HTTP call that creates a batch. */
  readCreation(where: SourceLine, call: HttpCall, body: JsonNode): void {
    const batchId = call.response && this.collector.requestJson(call.response.body).get("id").string();
    for (const item of body.get("requests").items()) this.addRequest(where, item, call, batchId);
  }

  /** The HTTP call that fetches its results, as JSON Lines. */
  readResults(where: SourceLine, { url, response }: HttpCall): void {
    const batchId = /batches\/([^/]+)\/results/.exec(url ?? "")?.[1] ?? null;
    const lines = response ? bodyString(response.body, this.collector.budget) : "";
    for (const [line] of lines.matchAll(/^\{[^\n]*/gm)) this.addResult(where, parseJson(line, this.collector.json), batchId);
  }

  forget(source: Source): void {
    const own = new Set(source.drafts);
    for (const sides of this.sides.values()) {
      sides.requests = sides.requests.filter((draft) => !own.has(draft));
      for (const [body, { where }] of sides.results) if (where.source === source) sides.results.delete(body);
    }
  }

  /** Hands over what has been read so far, for a caller that joins it with other files' halves. */
  take(): Map<string, Sides> {
    const { sides } = this;
    this.sides = new Map();
    return sides;
  }

  finish(): void {
    for (const { requests, results } of this.sides.values()) {
      const fault = joinFault(requests, results.size);
      for (const { where, answer } of results.values()) {
        if (fault) this.collector.problem(where, fault);
        else for (const request of requests) request.answer = answer;
      }
    }
  }

  private sidesOf(item: JsonNode, batchId: string | null): Sides {
    const key = JSON.stringify([batchId, item.get("custom_id").text()]);
    return remembered(this.sides, key, () => ({ requests: [], results: new Map() }));
  }
}
