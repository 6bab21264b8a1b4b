/**
 * Loaded into a server with `--require`, it keeps what a disk is bound to hold after a power cut, and no more: each file's bytes
 * and each folder's entries as of their last fsync. They go into the folder SYNCED_ONLY, for `afterPowerCut` in power-cut.ts.
 * While that folder has a file `broken`, every fsync fails. It reads /proc, and so needs Linux.
 */
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { join } = require("node:path");

const record = process.env.SYNCED_ONLY;

/** A rename keeps it. An inode's number alone is given out again. */
function identify(stats) {
  return `${stats.ino}-${stats.birthtimeNs}`;
}

function listEntries(folder) {
  return fs.readdirSync(folder).flatMap((name) => {
    const stats = fs.lstatSync(join(folder, name), { bigint: true, throwIfNoEntry: false });
    return stats ? { name, id: identify(stats), isFolder: stats.isDirectory() } : [];
  });
}

fs.fsyncSync = (descriptor) => {
  if (fs.existsSync(join(record, "broken"))) throw Object.assign(new Error("EIO: i/o error, fsync"), { code: "EIO" });
  const path = `/proc/self/fd/${descriptor}`;
  const stats = fs.fstatSync(descriptor, { bigint: true });
  const draft = join(record, "draft");
  fs.writeFileSync(draft, stats.isDirectory() ? JSON.stringify(listEntries(`${path}/.`)) : fs.readFileSync(path));
  fs.renameSync(draft, join(record, identify(stats)));
};
syncBuiltinESMExports();
