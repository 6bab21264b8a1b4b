import { open } from "node:fs/promises";

const OWNER_ONLY = 0o600;

/**
 * Writes a file that only its owner can read. The `mode` option of `writeFile` is not enough: it leaves an existing file's mode
 * alone.
 */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  const file = await open(path, "w", OWNER_ONLY);
  try {
    // The permissions of a device or a pipe, such as /dev/stdout, are left alone.
    if ((await file.stat()).isFile()) await file.chmod(OWNER_ONLY);
    await file.writeFile(text);
  } finally {
    await file.close();
  }
}
