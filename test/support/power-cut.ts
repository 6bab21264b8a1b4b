import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolvePackageFile } from "@/db/package-file";
import { scratch } from "./scratch";

/** An empty folder on a disk that loses all that was not synced. Start a server on it with `env`. */
export function volatileDisk() {
  const [folder, record] = [scratch()(), scratch()];
  const synced = (id: string) => (existsSync(record(id)) ? readFileSync(record(id)) : null);

  function restore(id: string, target: string) {
    mkdirSync(target, { recursive: true });
    for (const entry of JSON.parse(String(synced(id) ?? "[]"))) {
      if (entry.isFolder) restore(entry.id, join(target, entry.name));
      else writeFileSync(join(target, entry.name), synced(entry.id) ?? "");
    }
  }

  return {
    folder,
    env: {
      SYNCED_ONLY: record(),
      NODE_OPTIONS: `--require ${JSON.stringify(resolvePackageFile("test/support/synced-only.cjs"))}`,
    },
    breakSync: () => writeFileSync(record("broken"), ""),
    /** A new folder with what the disk would hold now. */
    afterPowerCut() {
      const { ino, birthtimeNs } = statSync(folder, { bigint: true });
      const target = scratch()();
      restore(`${ino}-${birthtimeNs}`, target);
      return target;
    },
  };
}
