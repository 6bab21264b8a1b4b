import type { Destination } from "./backlog";
import { utf8Encoder } from "./utf8";

/** Opens the file each time, so that it can be moved away. A line that a crash or a full disk cut off is ended first. */
async function appendLines(path: string, lines: string[], utf8Of: (lines: string[]) => Uint8Array): Promise<void> {
  // Bundlers for runtimes without this module would fail on a name that they can read.
  const name = ["node:fs", "promises"].join("/");
  const fs: typeof import("node:fs/promises") = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  const file = await fs.open(path, "a+", 0o600);
  try {
    const { size } = await file.stat();
    const last = size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() : "\n";
    const bytes = utf8Of(last === "\n" ? lines : ["\n", ...lines]);
    // In one write where the system takes it, so that the lines of two processes do not mix.
    for (let written = 0; written < bytes.length; ) written += (await file.write(bytes, written)).bytesWritten;
  } finally {
    await file.close();
  }
}

export function toFile(path: string): Destination {
  const utf8Of = utf8Encoder();
  return { name: path, deliver: (lines) => appendLines(path, lines, utf8Of) };
}
