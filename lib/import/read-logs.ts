import { LimitError, type Limits, limitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { Budget } from "./budget";
import { Collector } from "./collector";
import { releaseChunk } from "./files/chunk-pool";
import { isBesideTranscripts } from "./files/file-names";
import { CorruptFile, DamagedFile, type LogInput } from "./files/log-input";
import { readRecords } from "./files/read-records";
import { type FileVisitor, unpack } from "./files/unpack";
import { RecordReader } from "./formats/record-reader";
import { importedLog } from "./imported-log";
import { ReadingMemory } from "./reading-memory";

export interface ReadOptions {
  limits?: Limits;
  signal?: AbortSignal;
  /** `bytes` counts the inputs as they arrive, before decompression. */
  onProgress?: (progress: { bytes: number; requests: number }) => void;
  /** Reads every byte of every request. It is the reference that the fast path is tested against. */
  plain?: boolean;
  memory?: ReadingMemory;
  /** Past so many lines, records and spans it throws `OutOfSteps`. */
  maxSteps?: number;
}

const UNREADABLE_FILE = { reason: "file_unreadable" } as const;

function fileVisitor(collector: Collector, reader: RecordReader): FileVisitor {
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
      // A checksum comes after the data, so a file is read as it arrives and taken back if it fails.
      const sound = !(fault instanceof CorruptFile);
      reader.endFile(source, sound);
      if (!sound) {
        collector.requestCount -= source.drafts.length;
        collector.problems.length = earlierProblems;
        collector.gaps.forget(source);
        Object.assign(source, { drafts: [], format: null, passedOver: 0, lookalike: null });
      }
      if (fault) collector.problem({ source, line: null }, fault.message, UNREADABLE_FILE);
    },
    damaged: (name, message) => collector.problem({ source: collector.open(name), line: null }, message, UNREADABLE_FILE),
  };
}

/** Reads files of any supported format as one import. It throws `LimitError` past a limit; a fault in a file is a problem in the result. */
export async function readLogs(
  inputs: Iterable<LogInput> | AsyncIterable<LogInput>,
  options: ReadOptions = {},
): Promise<ImportedLog> {
  const { limits = limitsFromEnv(), signal, onProgress, plain, maxSteps, memory = new ReadingMemory() } = options;
  const budget = new Budget(limits, signal, maxSteps);
  const collector = new Collector({ limits, cache: plain ? null : memory.cache }, budget, memory.content);
  const reader = new RecordReader(collector);
  const noteProgress = (): void => {
    if (collector.requestCount > limits.requests) throw new LimitError("requests", limits);
    onProgress?.({ bytes: budget.receivedBytes, requests: collector.requestCount });
  };

  async function* received(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      budget.receive(chunk.length);
      noteProgress();
      yield chunk;
    }
  }

  for await (const input of inputs) {
    const chunks = received(input.bytes);
    try {
      // A reader that gives up on a file must not close its bytes: the next part of an upload lies behind them.
      const bytes = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
      await unpack({ name: input.name, bytes }, fileVisitor(collector, reader), budget);
      for await (const _ of chunks);
    } finally {
      // Not awaited: a read that is still pending on a stalled input would hold up the refusal.
      chunks.return(undefined).catch(() => {});
    }
  }
  reader.finish();
  noteProgress();
  collector.finish();
  return importedLog(collector);
}
