import type { Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy } from "@/lib/base/maps";
import { type ImportedLog, type LoggedRequest, type SourceSummary, SYNTHETIC_FORMAT } from "@/lib/log/log";
import type { DraftRequest } from "./call";
import { listLogLimitations } from "./cannot-prove";
import { markByLateReply } from "./chat-marks";
import type { Collector } from "./collector";
import { mergeDrafts } from "./deduplicate/merge";
import { getFormatName, OTLP } from "./formats/registry";

const OFTEN_EQUAL = ["url", "model", "headers", "betas", "params", "system", "tools", "unlogged"] as const;

/** Makes requests with equal values share one copy. Each was parsed with its own, which is a quarter of a request's memory. */
function shareEqualFields(requests: LoggedRequest[]): void {
  const firstCopies = new Map<string, unknown>();
  for (const request of requests as Record<(typeof OFTEN_EQUAL)[number], unknown>[])
    for (const field of OFTEN_EQUAL)
      request[field] = getOrCreate(firstCopies, JSON.stringify(request[field]), () => request[field]);
}

/** Deduplicates what the collector has gathered, and returns it as a log with a summary of each file. */
export function buildImportedLog({ sources, problems, gaps, writer }: Collector): ImportedLog {
  const allDrafts = sources.flatMap((source) => source.drafts);
  for (const draft of allDrafts) markByLateReply(draft);
  const { requests, placements } = mergeDrafts(allDrafts, writer.content);
  shareEqualFields(requests);
  // There is one placement for each draft, in the same order.
  let keys: Map<DraftRequest, Hash> | undefined;
  const findKey = (draft: DraftRequest): Hash => {
    keys ??= new Map(allDrafts.map((eachDraft, index) => [eachDraft, placements[index]?.key ?? ""]));
    return keys.get(draft) ?? "";
  };
  const byKey = new Map(requests.map((request) => [request.key, request]));
  const byFile = groupBy(placements, (placement) => placement.file);
  const summaries = sources.map(({ name, format, drafts, passedOver }): SourceSummary => {
    // JSON lines and OTLP are containers, so such a file is named after the format of its first record.
    const id = format === "jsonl" || format === OTLP.id ? (drafts[0]?.format ?? format) : format;
    const inFile = drafts.length > 0 ? (byFile.get(name) ?? []).flatMap(({ key }) => byKey.get(key) ?? []) : [];
    const shortcomings = listLogLimitations(
      inFile.map((request) => ({ ...request, synthetic: request.format === SYNTHETIC_FORMAT })),
    );
    return {
      file: name,
      format: id,
      formatName: getFormatName(id),
      requests: drafts.length,
      passedOver,
      cannotProve: shortcomings,
    };
  });
  return { content: writer.content, requests, gaps: gaps.toGaps(findKey), placements, problems, sources: summaries };
}
