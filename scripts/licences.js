import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** A bundle holds other people's code without their licence files, which most licences require in every copy. */

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+(?=\/)/;
const LICENCE_FILE = /^(?:licen[cs]e|copying|notice)(?!.*\.[cm]?[jt]s$)/i;
const SEPARATOR = `\n\n${"-".repeat(80)}\n\n`;

/** @type {(folder: string) => string} */
function formatNotice(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map((entry) => readFileSync(`${folder}/${entry.name}`, "utf8").trim());
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled, but names no licence.`);
  const withoutFile = `The package has no licence file.${author ? ` Its author is ${author.name ?? author}.` : ""}`;
  return [`${name} ${version} (${license ?? "see below"})`, ...(texts.length > 0 ? texts : [withoutFile])].join("\n\n");
}

/**
 * Writes the licence of every package that has a file among `bundledFiles`, if there is any.
 * @type {(path: string, bundledFiles: string[]) => void}
 */
export function writeLicences(path, bundledFiles) {
  const folders = new Set(bundledFiles.flatMap((file) => PACKAGE_FOLDER.exec(file.replaceAll("\\", "/")) ?? []));
  const notices = [...new Set([...folders].map(formatNotice))].sort();
  if (notices.length === 0) return;
  writeFileSync(path, `${["The files in this folder hold code from the packages below.", ...notices].join(SEPARATOR)}\n`);
}

/**
 * Lists the source files of which some code is left in a build's output.
 * @type {(metafile: import("esbuild").Metafile) => string[]}
 */
export function listBundledFiles({ outputs }) {
  return Object.values(outputs).flatMap(({ inputs }) =>
    Object.entries(inputs).flatMap(([file, { bytesInOutput }]) => (bytesInOutput > 0 ? file : [])),
  );
}
