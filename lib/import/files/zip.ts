import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import crc32 from "crc-32";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { sumBy } from "@/lib/base/maps";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { isClutter, sortByName } from "./file-names";
import { CorruptFile, DamagedFile, type LogInput } from "./log-input";

const CORRUPT = "This file in the zip archive is damaged, so none of its records were used. Compress or copy it again.";

async function* readEntry(zip: ZipFile, entry: Entry): AsyncGenerator<Uint8Array> {
  if (entry.isEncrypted()) throw new DamagedFile("This file in the zip archive has a password. Unpack it first.");
  if (!entry.canDecodeFileData())
    throw new DamagedFile("This file in the zip archive is compressed by a method other than deflate. Unpack it first.");
  let checksum = 0;
  try {
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      checksum = crc32.buf(chunk, checksum);
      yield chunk;
    }
  } catch {
    throw new CorruptFile(CORRUPT);
  }
  if (checksum >>> 0 !== entry.crc32) throw new CorruptFile(CORRUPT);
}

async function listFiles(zip: ZipFile): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) if (!entry.fileName.endsWith("/") && !isClutter(entry.fileName)) entries.push(entry);
  return sortByName(entries, (entry) => entry.fileName);
}

function throwDamaged(): never {
  throw new DamagedFile("The zip archive is damaged or cut off.");
}

/**
 * Yields the files in a zip archive. A zip's index is at its end, so the archive is first saved to a private temporary file.
 * Entries are streamed from there, and never extracted to disk.
 */
export async function* readZipEntries({ name, bytes }: LogInput, budget: Budget): AsyncGenerator<LogInput> {
  const folder = await mkdtemp(join(tmpdir(), "prefixscope-"));
  const path = join(folder, "import.zip");
  let zip: ZipFile | undefined;
  try {
    await pipeline(bytes, createWriteStream(path));
    zip = await yauzl.openPromise(path, { autoClose: false }).catch(throwDamaged);
    const { limits } = budget;
    // Folders and macOS metadata files are entries too, so this early test allows three entries for each file.
    if (zip.entryCount > 3 * limits.files) throw new LimitError("files", limits);
    const entries = await listFiles(zip).catch(throwDamaged);
    if (entries.length > limits.files) throw new LimitError("files", limits);
    if (sumBy(entries, (entry) => entry.uncompressedSize) > limits.importBytes) throw new LimitError("importBytes", limits);
    for (const entry of entries) yield { name: `${name}/${entry.fileName}`, bytes: readEntry(zip, entry) };
  } finally {
    zip?.close();
    await rm(folder, { recursive: true, force: true });
  }
}
