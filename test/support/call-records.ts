import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import { scratch } from "./scratch";
import { runUnderTest } from "./test-command";

/**
 * Runs a command under `test`, in a new folder with these files. `records` is what the hooks recorded of each call, in one process's
 * order. `places` has a record's frames in that folder, as in "agent.js:7".
 */
export async function runAndReadRecords(
  files: Record<string, string>,
  command: string[],
  { options = [], env = {}, prepare = (_folder: string) => {} } = {},
) {
  const folder = realpathSync(scratch(files)());
  const copy = scratch()("calls");
  prepare(folder);
  const script = 'cd "$FOLDER"; "$@"; code=$?; cp -r "$PREFIXSCOPE_TEST_RUN/calls" "$COPY"; exit $code';
  const result = await runUnderTest(
    ["--json", "--account", "old", "--source", folder, ...options],
    ["sh", "-c", script, "sh", ...command],
    {
      ...env,
      FOLDER: folder,
      COPY: copy,
    },
  );
  const names = readdirSync(copy).sort((one, other) => one.localeCompare(other, "en", { numeric: true }));
  const records = names.map((name) => {
    const record = JSON.parse(readFileSync(`${copy}/${name}`, "utf8"));
    const places = record.frames.map(({ file, line }) => `${relative(folder, file)}:${line}`);
    return { ...record, places: places.filter((place) => !/^\.\.|node_modules/.test(place)) };
  });
  return { ...result, folder, records, report: JSON.parse(result.stdout) };
}

/** Returns the place of the line that ends in a comment with this mark, as in "agent.js:7". */
export function findMarkedLine(files: Record<string, string>, mark: string): string {
  for (const [name, text] of Object.entries(files)) {
    const index = text.split("\n").findIndex((line) => line.endsWith(` ${mark}`));
    if (index >= 0) return `${name}:${index + 1}`;
  }
  throw new Error(`No line is marked ${mark}.`);
}

/** An agent on `fetch` whose prompt changes on each call if `isBroken`. Its types take lines that a compiler drops. */
export const TYPED_AGENT = `interface Turn {
  role: string;
  content: unknown;
}

export async function talk(isBroken: boolean): Promise<void> {
  const messages: Turn[] = [];
  for (let turn = 0; turn < 2; turn++) {
    messages.push({ role: "user", content: "Go on." });
    const body = JSON.stringify({ model: "claude-fable-5-1", max_tokens: 99, system: "Mode " + (isBroken ? turn : 0), messages });
    const reply = await fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST", body }); // CALL
    messages.push({ role: "assistant", content: (await reply.json()).content });
  }
}`;

/** The body of a test file that has `describe`, `it` and `talk`. Only the second test makes an edit. */
export const SUITE = `
describe("the desk", () => {
  it("greets", async () => { await talk(false); });
  it("changes mode", async () => {
    await talk(true); // TEST
  });
  it("says goodbye", async () => { await talk(false); });
});`;
