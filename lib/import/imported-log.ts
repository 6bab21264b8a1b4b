import type { Hash } from "@/lib/base/hash";
import { groupBy, remembered } from "@/lib/base/maps";
import { type ImportedLog, type LoggedRequest, type SourceSummary, SYNTHETIC_FORMAT } from "@/lib/log/log";
import type { DraftRequest } from "./call";
import { cannotProve } from "./cannot-prove";
import type { Collector } from "./collector";
import { mergeDrafts } from "./deduplicate/merge";
import { formatName, OTLP } from "./formats/registry";

const OFTEN_EQUAL = ["url", "model", "headers", "betas", "params", "system", "tools", "unlogged"] as const;

/** Each request was read with its own copy of these, which is a quarter of its memory. */
function shareEqualFields(requests: LoggedRequest[]): void {
  const firsts = new Map<string, unknown>();
  for (const request of requests as Record<(typeof OFTEN_EQUAL)[number], unknown>[])
    for (const field of OFTEN_EQUAL) request[field] = remembered(firsts, JSON.stringify(request[field]), () => request[field]);
}

/** What has been collected so far, with what each file turned out to be. */
export function importedLog({ sources, problems, gaps, writer }: Collector): ImportedLog {
  const allDrafts = sources.flatMap((source) => source.drafts);
  const { requests, placements } = mergeDrafts(allDrafts, writer.content);
  shareEqualFields(requests);
  // There is one placement for each draft, in the same order.
  let keys: Map<DraftRequest, Hash> | undefined;
  const keyOf = (draft: DraftRequest): Hash => {
    keys ??= new Map(allDrafts.map((own, index) => [own, placements[index]?.key ?? ""]));
    return keys.get(draft) ?? "";
  };
  const byKey = new Map(requests.map((request) => [request.key, request]));
  const byFile = groupBy(placements, (placement) => placement.file);
  const summaries = sources.map(({ name, format, drafts, passedOver }): SourceSummary => {
    const id = format === "jsonl" || format === OTLP.id ? (drafts[0]?.format ?? format) : format;
    const held = drafts.length > 0 ? (byFile.get(name) ?? []).flatMap(({ key }) => byKey.get(key) ?? []) : [];
    const limits = cannotProve(held.map((request) => ({ ...request, synthetic: request.format === SYNTHETIC_FORMAT })));
    return { file: name, format: id, formatName: formatName(id), requests: drafts.length, passedOver, cannotProve: limits };
  });
  return { content: writer.content, requests, gaps: gaps.toGaps(keyOf), placements, problems, sources: summaries };
}
