import type { Hash } from "@/lib/base/hash";
import { OutOfSteps } from "@/lib/import/budget";
import { ReadingMemory } from "@/lib/import/reading-memory";
import { createBatcher } from "../batcher";
import { isRetryable } from "../errors";
import { getRowCache } from "../storage/load-requests";
import { findEarlierCalls } from "../traces/traced-calls";
import type { TaskContext } from "../workers/task-context";
import { type CommittedImport, commitUploads, listIdentityKeys, listLockKeys, MAX_LOCK_KEYS } from "./commit";
import { type BufferedFile, type InputFeed, readBuffered, readFeed } from "./input-feed";
import { type ImportJob, type ParsedUpload, readUpload, type UnstoredUpload } from "./read-upload";
import { Staging } from "./staging";

/** The two worker tasks that parse an upload and pass it to `commitUploads`. import-upload.ts chooses between them. */

export type ImportOutcome = CommittedImport | UnstoredUpload;

/** Parses an upload as it arrives, stages it and commits it. The main thread has inserted its unpublished `imports` row. */
export async function storeStagedUpload(context: TaskContext, job: ImportJob, feed: InputFeed): Promise<ImportOutcome> {
  let requestsRead = 0;
  const inputs = readFeed(feed, () => requestsRead);
  const upload = await readUpload(job, inputs, {
    findEarlierCalls: (traces) => findEarlierCalls(context.database, traces),
    onProgress: ({ requests }) => {
      requestsRead = requests;
    },
  });
  if (upload.kind !== "parsed") return upload;
  const [committed] = await commitUploads(context, [upload], { staging: new Staging(context.database, upload) });
  return committed as CommittedImport;
}

const PARSE_CACHE = {
  maxBytes: 192 * 1024 * 1024,
  /** Estimates of what a message node and a request row occupy, apart from their text. */
  bytesPerNode: 1024,
  bytesPerRow: 2048,
  /** Bounds how long the text of a deleted session stays in memory. */
  lifetimeMs: 10 * 60_000,
};

let parseCache: ReadingMemory | undefined;
let parseCacheExpiry: NodeJS.Timeout | undefined;

function measureParseCache({ cache, content }: ReadingMemory): number {
  const nodeBytes = content.nodeCount * PARSE_CACHE.bytesPerNode;
  const rowBytes = getRowCache(content).size * PARSE_CACHE.bytesPerRow;
  return cache.heldBytes + content.bytes + nodeBytes + rowBytes;
}

/**
 * An agent's next call resends the history of its last, so small uploads share a cache of what has been parsed and stored.
 * The cache is replaced as a whole when it is full or has expired.
 */
function getParseCache(): ReadingMemory {
  if (parseCache && measureParseCache(parseCache) < PARSE_CACHE.maxBytes) return parseCache;
  clearTimeout(parseCacheExpiry);
  parseCacheExpiry = setTimeout(() => {
    parseCache = undefined;
  }, PARSE_CACHE.lifetimeMs).unref();
  parseCache = new ReadingMemory();
  return parseCache;
}

interface QueuedUpload {
  context: TaskContext;
  upload: ParsedUpload;
  lockKeys: Hash[];
}

/**
 * Chooses the uploads that share one commit. They must have been parsed into the same cache, fit within the limit on locks, and
 * have no request in common: the second copy of a request waits for the next group, where it finds the first copy stored.
 */
function createGroupFilter(): (candidate: QueuedUpload) => boolean {
  const groupIdentityKeys = new Set<Hash>();
  let firstMember: ParsedUpload | undefined;
  let lockCount = 0;
  return ({ upload, lockKeys }) => {
    const identityKeys = upload.log.requests.flatMap(listIdentityKeys);
    if (firstMember) {
      if (upload.log.content !== firstMember.log.content) return false;
      if (lockCount + lockKeys.length > MAX_LOCK_KEYS) return false;
      if (identityKeys.some((key) => groupIdentityKeys.has(key))) return false;
    }
    firstMember ??= upload;
    lockCount += lockKeys.length;
    for (const key of identityKeys) groupIdentityKeys.add(key);
    return true;
  };
}

/** The group commit: the uploads that are parsed while one transaction runs are committed together in the next. */
const commitInGroup = createBatcher<QueuedUpload, CommittedImport>({
  createFilter: createGroupFilter,
  processBatch([first, ...others]) {
    const uploads = others.map(({ upload }) => upload);
    const lockKeys = new Set([first, ...others].flatMap((member) => member.lockKeys));
    // Any member's database will do, since no member's task returns before the commit.
    return commitUploads(first.context, [first.upload, ...uploads], { lockKeys });
  },
  failsWholeBatch: isRetryable,
});

interface SmallUpload {
  job: ImportJob;
  files: BufferedFile[];
  limits: { records: number; requests: number };
}

/** Parses a buffered upload and commits it with others. Returns null, having written nothing, if it exceeds one of `limits`. */
export async function storeSmallUpload(context: TaskContext, { job, files, limits }: SmallUpload): Promise<ImportOutcome | null> {
  let upload: ParsedUpload | UnstoredUpload;
  try {
    upload = await readUpload(job, readBuffered(files), {
      memory: getParseCache(),
      maxSteps: limits.records,
      findEarlierCalls: (traces) => findEarlierCalls(context.database, traces),
    });
  } catch (error) {
    if (error instanceof OutOfSteps) return null;
    throw error;
  }
  if (upload.kind !== "parsed") return upload;
  if (upload.log.requests.length > limits.requests) return null;
  return commitInGroup({ context, upload, lockKeys: listLockKeys(upload, context.models) });
}
