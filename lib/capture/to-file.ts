import type { FileHandle } from "node:fs/promises";
import type { Destination } from "./backlog";
import { utf8Encoder } from "./utf8";

const PACE = { gatherMs: 50, batchCharacters: 2 * 1024 * 1024 };

async function openToAppend(path: string): Promise<FileHandle> {
  // Bundlers for runtimes without this module would fail on a name that they can read.
  const name = ["node:fs", "promises"].join("/");
  const fs: typeof import("node:fs/promises") = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  return fs.open(path, "a+", 0o600);
}

async function endsInMidLine(file: FileHandle): Promise<boolean> {
  const { size } = await file.stat();
  return size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== "\n";
}

/** Opens the file each time, so that it can be moved away. A line that a crash or a full disk cut off is ended first. */
export function toFile(path: string): Destination {
  const utf8Of = utf8Encoder();
  let endedWell = false;

  async function deliver(lines: string[]): Promise<void> {
    const file = await openToAppend(path);
    try {
      const bytes = utf8Of(!endedWell && (await endsInMidLine(file)) ? ["\n", ...lines] : lines);
      endedWell = false;
      // In one write where the system takes it, so that the lines of two processes do not mix.
      for (let written = 0; written < bytes.length; ) written += (await file.write(bytes, written)).bytesWritten;
      endedWell = true;
    } finally {
      await file.close();
    }
  }
  return { name: path, ...PACE, deliver };
}
