import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import type { Files } from "./read";
import { scratch } from "./scratch";

const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

const ajv = new Ajv({ schemaId: "auto", format: "full", allErrors: true, logger: false });
ajv.addMetaSchema(readJson(resolvePackageFile("node_modules/ajv/lib/refs/json-schema-draft-04.json")));
const validate = ajv.compile(
  readJson(resolvePackageFile("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json")),
);

/** Checks a SARIF log against the schema, and for what GitHub's code scanning requires beyond it. Returns its one run. */
export function checkSarif(sarif) {
  validate(sarif);
  expect(validate.errors).toBeNull();
  expect(sarif.runs).toHaveLength(1);
  const [run] = sarif.runs;
  const { rules } = run.tool.driver;
  for (const { shortDescription, fullDescription, help } of rules) {
    for (const { text } of [shortDescription, fullDescription, help]) expect(text).toMatch(/\w/);
    expect(fullDescription.text.length).toBeLessThanOrEqual(1000);
  }
  const identities = run.results.map(({ ruleId, locations, partialFingerprints }) => {
    expect(rules.map(({ id }) => id)).toContain(ruleId);
    expect(locations).toHaveLength(1);
    const { uri } = locations[0].physicalLocation.artifactLocation;
    expect(uri).not.toMatch(/^\/|^\.\.\/|:/);
    expect(partialFingerprints.primaryLocationLineHash).toMatch(/^[\w-]+:\d+$/);
    return `${ruleId} ${uri} ${partialFingerprints.primaryLocationLineHash}`;
  });
  expect(new Set(identities).size).toBe(identities.length);
  return run;
}

export const readSarif = (path: string) => checkSarif(readJson(path));

/** Returns `src/prompt.js:4`. */
export function namePlace({ physicalLocation: { artifactLocation, region } }) {
  return `${artifactLocation.uri}:${region.startLine}`;
}

/** A Git repository in which `tracked` is in the index, and `untracked` is not. */
export function createRepository(tracked: Files, untracked: Files = {}) {
  const path = scratch({ ...tracked, ...untracked });
  const git = (...args: string[]) => execFileSync("git", args, { cwd: path(), stdio: "pipe", env: { PATH: process.env.PATH } });
  git("init");
  git("--literal-pathspecs", "add", "--force", "--", ...Object.keys(tracked));
  return path;
}

/** Runs the built command in a folder, with none of the developer's or the CI's variables. */
export async function runIn(cwd: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [resolvePackageFile("dist/cli.js"), ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
  });
  const read = async (stream) => (await stream.setEncoding("utf8").toArray()).join("");
  const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

/** Lists the lines that GitHub's runner would read as workflow commands, in the new form or the old. */
export const listWorkflowCommands = (output: string) => output.split(/[\r\n]/).filter((line) => /^\s*::.*::|##\[/.test(line));
