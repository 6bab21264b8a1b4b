import { groupBy, remembered } from "@/lib/base/maps";
import type { DraftRequest } from "@/lib/import/call";
import { type BatchResult, joinFault, requestMark } from "@/lib/import/formats/batch-join";
import type { GrowingFile } from "@/lib/import/growing-file";
import type { Problem } from "@/lib/log/log";

interface Half {
  log: GrowingFile;
  /** The same where a file is read again, or a copy of it is. */
  mark: string;
}

interface Sides {
  requests: (Half & { draft: DraftRequest })[];
  results: (Half & BatchResult & { said?: string })[];
}

interface Joined {
  /** The logs in which a request got its reply. */
  answered: Set<GrowingFile>;
  problems: Problem[];
}

/** The batch requests and results of all followed files that still lack their other half, which can come a day later. */
export class OpenBatches {
  private readonly open = new Map<string, Sides>();
  private readonly changed = new Set<string>();
  /** A pair that is made stays out of later ones, so a later batch can use its `custom_id` again. */
  private readonly paired = new Set<string>();

  takeFrom(log: GrowingFile): void {
    for (const [key, { requests, results }] of log.takeBatches()) {
      const sides = remembered(this.open, key, () => ({ requests: [], results: [] }));
      for (const draft of requests)
        sides.requests.push({ log, draft, mark: [key, draft.place.index, requestMark(draft)].join() });
      for (const [body, result] of results) sides.results.push({ log, ...result, mark: [key, result.where.line, body].join() });
      this.changed.add(key);
    }
  }

  join(): Joined {
    const joined: Joined = { answered: new Set(), problems: [] };
    for (const key of this.changed) {
      const sides = this.open.get(key) as Sides;
      // A file that has both halves is a batch by itself.
      for (const [log, results] of groupBy(this.unpaired(sides).results, (result) => result.log))
        this.pair({ requests: this.unpaired(sides).requests.filter((request) => request.log === log), results }, joined);
      const fault = this.pair(this.unpaired(sides), joined);
      const rest = this.unpaired(sides);
      for (const result of rest.results) {
        if (fault && result.said !== fault)
          joined.problems.push({ file: result.log.name, line: result.where.line, message: fault });
        if (fault) result.said = fault;
      }
      if (rest.requests.length + rest.results.length > 0) this.open.set(key, rest);
      else this.open.delete(key);
    }
    this.changed.clear();
    return joined;
  }

  private unpaired({ requests, results }: Sides): Sides {
    const isOpen = ({ mark }: Half): boolean => !this.paired.has(mark);
    return { requests: requests.filter(isOpen), results: results.filter(isOpen) };
  }

  /** Gives the reason where the results fit no one request. */
  private pair({ requests, results }: Sides, { answered }: Joined): string | null {
    const [result] = results;
    if (!result) return null;
    const fault = joinFault(
      requests.map(({ draft }) => draft),
      new Set(results.map(({ answer }) => answer.response.body)).size,
    );
    if (fault) return fault;
    for (const { log, draft } of requests) {
      log.answerBatchRequest(draft, result.answer, result.log);
      answered.add(log);
    }
    for (const { mark } of [...requests, ...results]) this.paired.add(mark);
    return null;
  }
}
