import { inSnapshot, withStoreLock } from "@/db/locks";
import { readLogs } from "@/lib/import/read-logs";
import { LimitError, limitsFromEnv } from "@/lib/model/limits";
import type { ImportedLog, Problem, SourceSummary } from "@/lib/model/log";
import { type InputFeed, inputsFrom } from "./input-feed";
import type { Labels } from "./labels";
import { freshAmong, Matcher } from "./matches";
import { publish } from "./publish";
import { Relatives } from "./relatives";
import { Staging } from "./staging";

export interface ImportJob {
  importId: string;
  uploaderId: string | null;
  labels: Labels;
}

export type ImportOutcome =
  | { kind: "published"; begunSessionIds: string[] }
  | { kind: "unusable"; problems: Problem[]; sources: SourceSummary[] }
  | { kind: "past_limit"; message: string };

/** The import's row must be there. Gives the sessions that it began. */
export async function stageAndPublish(log: ImportedLog, { importId, uploaderId, labels }: ImportJob): Promise<string[]> {
  const staging = new Staging(importId, log.content);
  const relatives = new Relatives(log);
  const matcher = new Matcher(log);
  await staging.addPlacements(log.placements);

  // A second round is needed only where a request that looked like a duplicate was deleted meanwhile, or a twin took its key.
  // It stages all rows anew, because their ids are the order of a log without times.
  for (;;) {
    const expected = await inSnapshot((tx) => matcher.match(tx));
    const news = freshAmong(log.requests, expected);
    await inSnapshot((tx) => relatives.update(tx, news, expected));
    await staging.addRequests(news, expected, relatives.grouping.keys);

    const begun = await withStoreLock(async (tx) => {
      await staging.requireRunning(tx);
      const matches = await matcher.match(tx);
      const fresh = freshAmong(log.requests, matches);
      if (!fresh.every(({ key }) => staging.rowIds.has(key))) return null;
      await relatives.update(tx, fresh, matches);
      return publish(tx, { log, uploaderId, labels, staging, relatives, matches, formerKeys: matcher.formerKeys, fresh });
    });
    if (begun) return begun;
  }
}

/** Runs in a worker thread: reads the files, stages what is new and publishes it. */
export async function storeImport(job: ImportJob, feed: InputFeed): Promise<ImportOutcome> {
  let requestsRead = 0;
  let log: ImportedLog;
  try {
    log = await readLogs(
      inputsFrom(feed, () => requestsRead),
      {
        limits: limitsFromEnv(),
        onProgress: ({ requests }) => {
          requestsRead = requests;
        },
      },
    );
  } catch (error) {
    if (error instanceof LimitError) return { kind: "past_limit", message: error.message };
    throw error;
  }
  if (log.requests.length === 0) return { kind: "unusable", problems: log.problems, sources: log.sources };
  return { kind: "published", begunSessionIds: await stageAndPublish(log, job) };
}
