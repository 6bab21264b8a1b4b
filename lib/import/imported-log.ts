import type { ImportedLog, SourceSummary } from "@/lib/model/log";
import { groupBy } from "@/lib/model/maps";
import { cannotProve } from "./cannot-prove";
import type { Collector } from "./collector";
import { formatName, OTLP } from "./formats/registry";
import { mergeDrafts } from "./merge";

/** What has been collected so far, with what each file turned out to be. */
export function importedLog({ sources, problems, writer }: Collector): ImportedLog {
  const { requests, placements } = mergeDrafts(
    sources.flatMap((source) => source.drafts),
    writer.content,
  );
  const byKey = new Map(requests.map((request) => [request.key, request]));
  const byFile = groupBy(placements, (placement) => placement.file);
  const summaries = sources.map(({ name, format, drafts, passedOver }): SourceSummary => {
    const id = format === "jsonl" || format === OTLP.id ? (drafts[0]?.format ?? format) : format;
    const held = drafts.length > 0 ? (byFile.get(name) ?? []).flatMap(({ key }) => byKey.get(key) ?? []) : [];
    const limits = cannotProve(held);
    return { file: name, format: id, formatName: formatName(id), requests: drafts.length, passedOver, cannotProve: limits };
  });
  return { content: writer.content, requests, placements, problems, sources: summaries };
}
