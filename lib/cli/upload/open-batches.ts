import { getOrCreate, groupBy } from "@/lib/base/maps";
import type { DraftRequest } from "@/lib/import/call";
import { type BatchResult, findJoinFault, getBodyKey } from "@/lib/import/formats/batch-join";
import type { GrowingFile } from "@/lib/import/growing-file";
import type { Problem } from "@/lib/log/log";

/** A request or a result of a Message Batch. */
interface BatchRecord {
  file: GrowingFile;
  /** Stays the same when the record is read again, from its file or from a copy. */
  identity: string;
}

/** The records that share one `custom_id`. */
interface BatchGroup {
  requests: (BatchRecord & { draft: DraftRequest })[];
  results: (BatchRecord & BatchResult & { reportedFault?: string })[];
}

interface JoinOutcome {
  /** The files in which a request got its reply, and which so have something new to upload. */
  answeredFiles: Set<GrowingFile>;
  problems: Problem[];
}

/**
 * Pairs the requests and results of Message Batches by `custom_id`, across all followed files. A result can come a day after its
 * request and in another file, so unpaired records wait here.
 */
export class OpenBatches {
  private readonly groups = new Map<string, BatchGroup>();
  private readonly changedKeys = new Set<string>();
  /** The identities of paired records. They take no part in later pairs, so that a later batch can reuse a `custom_id`. */
  private readonly paired = new Set<string>();

  /** Takes over the batch records that the file has parsed since the last call. */
  takeFrom(file: GrowingFile): void {
    for (const [key, { requests, results }] of file.takeBatches()) {
      const group = getOrCreate(this.groups, key, () => ({ requests: [], results: [] }));
      for (const draft of requests)
        group.requests.push({ file, draft, identity: [key, draft.place.index, getBodyKey(draft)].join() });
      for (const [body, result] of results)
        group.results.push({ file, ...result, identity: [key, result.where.line, body].join() });
      this.changedKeys.add(key);
    }
  }

  /** Gives each request its result where the match is unambiguous, and reports each other result once. */
  join(): JoinOutcome {
    const outcome: JoinOutcome = { answeredFiles: new Set(), problems: [] };
    for (const key of this.changedKeys) this.joinGroup(key, outcome);
    this.changedKeys.clear();
    return outcome;
  }

  private joinGroup(key: string, outcome: JoinOutcome): void {
    const group = this.groups.get(key) as BatchGroup;
    // A request and a result in the same file are paired first. Only what is left is paired across files.
    for (const [file, results] of groupBy(this.findUnpaired(group).results, (result) => result.file)) {
      const requests = this.findUnpaired(group).requests.filter((request) => request.file === file);
      this.pair({ requests, results }, outcome);
    }
    const fault = this.pair(this.findUnpaired(group), outcome);
    const unpaired = this.findUnpaired(group);
    for (const result of unpaired.results) {
      if (!fault || result.reportedFault === fault) continue;
      outcome.problems.push({ file: result.file.name, line: result.where.line, message: fault });
      result.reportedFault = fault;
    }
    if (unpaired.requests.length + unpaired.results.length > 0) this.groups.set(key, unpaired);
    else this.groups.delete(key);
  }

  private findUnpaired({ requests, results }: BatchGroup): BatchGroup {
    const isUnpaired = ({ identity }: BatchRecord): boolean => !this.paired.has(identity);
    return { requests: requests.filter(isUnpaired), results: results.filter(isUnpaired) };
  }

  /** Returns a message for the user if the results match no request or several, and otherwise null. */
  private pair({ requests, results }: BatchGroup, { answeredFiles }: JoinOutcome): string | null {
    const [result] = results;
    if (!result) return null;
    const drafts = requests.map(({ draft }) => draft);
    const distinctReplies = new Set(results.map(({ answer }) => answer.response.body));
    const fault = findJoinFault(drafts, distinctReplies.size);
    if (fault) return fault;
    for (const { file, draft } of requests) {
      file.answerBatchRequest(draft, result.answer, result.file);
      answeredFiles.add(file);
    }
    for (const { identity } of [...requests, ...results]) this.paired.add(identity);
    return null;
  }
}
