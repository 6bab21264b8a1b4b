import type { Hash } from "@/lib/base/hash";
import { groupRequests } from "@/lib/engine";
import { OutOfSteps } from "@/lib/import/budget";
import { gathered } from "../batcher";
import { isConnectionLost } from "../errors";
import { serverModels } from "../models";
import { identityKeys, type KeyedUpload, lockKeysOf, MAX_LOCKED_KEYS, storeTogether } from "./commit";
import { type ImportOutcome, outcomeOf } from "./publish";
import { type ImportJob, readUpload } from "./read-upload";
import { recentMemory } from "./recent-memory";
import { inputsOf, SMALL, type SmallFile } from "./small-upload";

/** The way of a small import: it is read while others are being stored, and then stored with all that wait by then. */

export interface SmallImport extends ImportJob {
  files: SmallFile[];
}

interface Ready extends KeyedUpload {
  /** Makes `database()` work. */
  connect(): void;
}

/** Two copies of one request do not go together: the second must find the first stored. */
function chooser(): (upload: Ready) => boolean {
  const taken = new Set<Hash>();
  let [first, locks]: [Ready | undefined, number] = [undefined, 0];
  return (upload) => {
    const own = upload.log.requests.flatMap(identityKeys);
    const fits = upload.log.content === first?.log.content && locks + upload.lockKeys.length <= MAX_LOCKED_KEYS;
    if (first && (!fits || own.some((key) => taken.has(key)))) return false;
    first ??= upload;
    locks += upload.lockKeys.length;
    for (const key of own) taken.add(key);
    return true;
  };
}

const store = gathered<Ready, ImportOutcome>({
  chooser,
  async work(group) {
    group[0]?.connect();
    const createdAt = new Date();
    return (await storeTogether(group, createdAt)).map((published) => {
      const { upload, record, sessions } = published;
      return { ...outcomeOf(published), described: { id: upload.importId, createdAt, ...record, sessions } };
    });
  },
  failsAll: isConnectionLost,
});

/** Runs in a worker thread, beside others. `large`: it holds too many records or requests to go this way. */
export async function storeSmall(
  { files, ...job }: SmallImport,
  connect: () => void,
): Promise<ImportOutcome | { kind: "large" }> {
  const upload = await readUpload(job, inputsOf(files), { memory: recentMemory(), maxSteps: SMALL.records }).catch(
    (error: unknown) => {
      if (error instanceof OutOfSteps) return { kind: "large" } as const;
      throw error;
    },
  );
  if ("kind" in upload) return upload;
  if (upload.log.requests.length > SMALL.requests) return { kind: "large" };
  return store({ ...upload, lockKeys: lockKeysOf(upload.log.requests, groupRequests(upload.log, serverModels())), connect });
}
