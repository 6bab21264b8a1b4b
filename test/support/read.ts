import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import yazl from "yazl";
import { isHarmful } from "@/lib/base/vocabulary";
import { examine } from "@/lib/engine";
import { type ReadOptions, readLogs } from "@/lib/import/read-logs";
import { writeLogLines } from "@/lib/import/write-log";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildReport } from "@/lib/report/json-report";

export type Files = Record<string, string | Buffer>;

function* chunksOf(bytes: Buffer, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export async function read(
  files: Files | string | Buffer,
  { chunkBytes = 1 << 20, ...options }: ReadOptions & { chunkBytes?: number } = {},
) {
  const named = typeof files === "string" || Buffer.isBuffer(files) ? { log: files } : files;
  const log = await readLogs(
    Object.entries(named).map(([name, text]) => ({ name, bytes: Readable.from(chunksOf(Buffer.from(text), chunkBytes)) })),
    options,
  );
  const report = buildReport(examine(log, { models }), { ...log, blocks: true });
  return {
    ...log,
    report,
    keys: log.requests.map(({ key }) => key),
    exported: [...writeLogLines(log)].join(""),
    verdicts: report.requests.map(({ blocks }) => blocks?.map(({ verdict }) => verdict).join(" ")),
    causes: report.findings.filter(isHarmful).map(({ cause }) => cause),
    messages: log.problems.map(({ message }) => message).join("\n"),
  };
}

export function zipOf(files: Files) {
  const zip = new yazl.ZipFile();
  for (const [name, text] of Object.entries(files)) zip.addBuffer(Buffer.from(text), name);
  zip.end();
  return buffer(zip.outputStream);
}

export const jsonLines = (records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
