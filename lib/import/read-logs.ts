import { LimitError, type Limits, readLimitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { Budget } from "./budget";
import { Collector } from "./collector";
import { releaseChunk } from "./files/chunk-pool";
import { isBesideTranscripts } from "./files/file-names";
import { CorruptFile, DamagedFile, type LogInput } from "./files/log-input";
import { readRecords } from "./files/read-records";
import { type FileVisitor, unpack } from "./files/unpack";
import { RecordReader } from "./formats/record-reader";
import { buildImportedLog } from "./imported-log";
import { ReadingMemory } from "./reading-memory";

export interface ReadOptions {
  limits?: Limits;
  signal?: AbortSignal;
  /** `bytes` counts the inputs as they arrive, before decompression. */
  onProgress?: (progress: { bytes: number; requests: number }) => void;
  /** Parses every byte of every request, with no cache of messages. Tests compare the fast path with this reference. */
  plain?: boolean;
  /** Lets this import reuse what earlier imports have parsed. */
  memory?: ReadingMemory;
  /** Reading throws `OutOfSteps` after this many lines, records and spans. */
  maxSteps?: number;
}

const UNREADABLE_FILE = { reason: "file_unreadable" } as const;

function createFileVisitor(collector: Collector, reader: RecordReader): FileVisitor {
  return {
    async file(file) {
      if (isBesideTranscripts(file.name)) {
        for await (const chunk of file.bytes) releaseChunk(chunk);
        return;
      }
      const source = collector.open(file.name);
      const earlierProblems = collector.problems.length;
      const fault = await readRecords(file, reader.sinkFor(source), collector.json, collector.budget).catch((error) => {
        if (error instanceof DamagedFile) return error;
        throw error;
      });
      // An archive's checksum comes after its data. So a file is read as it arrives, and its results are undone if the checksum
      // fails.
      const isIntact = !(fault instanceof CorruptFile);
      reader.endFile(source, isIntact);
      if (!isIntact) {
        collector.requestCount -= source.drafts.length;
        collector.problems.length = earlierProblems;
        collector.gaps.forget(source);
        Object.assign(source, { drafts: [], format: null, passedOver: 0, lookalike: null });
      }
      if (fault) collector.addProblem({ source, line: null }, fault.message, UNREADABLE_FILE);
    },
    damaged: (name, message) => collector.addProblem({ source: collector.open(name), line: null }, message, UNREADABLE_FILE),
  };
}

/**
 * Reads files of any supported format as one import. Throws `LimitError` past a limit. A fault in a file becomes a problem in
 * the result.
 */
export async function readLogs(
  inputs: Iterable<LogInput> | AsyncIterable<LogInput>,
  options: ReadOptions = {},
): Promise<ImportedLog> {
  const { limits = readLimitsFromEnv(), signal, onProgress, plain, maxSteps, memory = new ReadingMemory() } = options;
  const budget = new Budget(limits, signal, maxSteps);
  const collector = new Collector({ limits, cache: plain ? null : memory.cache }, budget, memory.content);
  const reader = new RecordReader(collector);
  const noteProgress = (): void => {
    if (collector.requestCount > limits.requests) throw new LimitError("requests", limits);
    onProgress?.({ bytes: budget.receivedBytes, requests: collector.requestCount });
  };

  async function* countReceived(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      budget.receive(chunk.length);
      noteProgress();
      yield chunk;
    }
  }

  for await (const input of inputs) {
    const chunks = countReceived(input.bytes);
    try {
      // The iterator has no `return`, so a reader that gives up on a file cannot close the stream, which holds the upload's next
      // file too.
      const bytes = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
      await unpack({ name: input.name, bytes }, createFileVisitor(collector, reader), budget);
      // Skip whatever the reader left unread.
      for await (const _ of chunks);
    } finally {
      // Not awaited, because a pending read on a stalled input would delay the error that is being thrown.
      chunks.return(undefined).catch(() => {});
    }
  }
  reader.finish();
  noteProgress();
  collector.finish();
  return buildImportedLog(collector);
}
