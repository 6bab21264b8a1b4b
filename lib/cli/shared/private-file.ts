import { open } from "node:fs/promises";

const OWNER_ONLY = 0o600;

/** Writes a file that only its owner can read. The mode of `writeFile` would apply to a new file alone. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  const file = await open(path, "w", OWNER_ONLY);
  try {
    // A device or a pipe, such as /dev/stdout, is not ours to change.
    if ((await file.stat()).isFile()) await file.chmod(OWNER_ONLY);
    await file.writeFile(text);
  } finally {
    await file.close();
  }
}
