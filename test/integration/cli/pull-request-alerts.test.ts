import { readFileSync, symlinkSync } from "node:fs";
import { marked } from "marked";
import { afterEach, describe, expect, test, vi } from "vitest";
import { checkLog } from "@/lib/cli/check/checked-log";
import { resolveCheckSettings } from "@/lib/cli/check/options";
import { computeLineHash } from "@/lib/cli/check/pull-request/line-hash";
import { publishRun } from "@/lib/cli/check/pull-request/publish";
import { readPaths } from "@/lib/cli/shared/read-paths";
import { parseAllowance } from "@/lib/engine";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { createRepository, listWorkflowCommands, namePlace, readSarif } from "@/test/support/pull-request";
import { scratch } from "@/test/support/scratch";
import { SECRET_CANARY, secretLog } from "@/test/support/secret-log";

/** The leads are given here, so that each way of placing one can be reached. `pull-request.test.ts` has real ones. */

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const dated = (name = "dated") => agentLog({ name, turns: 4, body: datedPrompt([3]) });
const lead = (file: string, line = 1, more = {}) => ({
  file,
  line,
  reason: "It has the words.",
  code: "f()",
  guess: false,
  ...more,
});
const CODE = "one\ntwo\nthree\n";

/** Publishes a log as on GitHub Actions. `leads` gives the sources of the finding at an index. */
async function publish({
  log = dated(),
  source = scratch({ "a.js": CODE })(),
  leads = (_index) => undefined,
  flags = {},
  env = {},
}) {
  const out = scratch({ "log.jsonl": log });
  const variables = { GITHUB_ACTIONS: "true", GITHUB_STEP_SUMMARY: out("summary.md"), ...env };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const printed = vi.spyOn(console, "log").mockReset().mockReturnValue();
  vi.spyOn(console, "error").mockReturnValue();

  const settings = await resolveCheckSettings({ failOn: "break", ...flags }, []);
  const checked = await checkLog(await readPaths([out("log.jsonl")]), settings);
  for (const [index, finding] of checked.survey.report.findings.entries()) finding.sources = leads(index);
  const passed = checked.survey.report.findings.every(({ severity, allowed }) => severity !== "break" || allowed);
  await publishRun(checked, { ...settings, source, sarif: out("out.sarif") }, { name: "check", passed, notCovered: [] });

  const run = readSarif(out("out.sarif"));
  const summary = readFileSync(out("summary.md"), "utf8");
  const annotations = printed.mock.calls.join("\n");
  const places = run.results.map(({ locations }) => namePlace(locations[0]));
  return { ...run, places, summary, annotations, all: JSON.stringify(run) + summary + annotations };
}

describe("places", () => {
  test("the best lead is the place, named from the repository's root, and the others are linked", async () => {
    const path = createRepository({ "my app/[id]/é#1,%.js": CODE, "my app/b.js": CODE });
    const leads = () => [lead("[id]/é#1,%.js", 2), lead("b.js", 3)];
    const { results, places, annotations } = await publish({ source: path("my app"), leads });
    expect(places).toEqual(["my%20app/%5Bid%5D/%C3%A9%231%2C%25.js:2"]);
    expect(results[0].relatedLocations.map((related) => [related.id, namePlace(related)])).toEqual([[2, "my%20app/b.js:3"]]);
    expect(results[0].message.text).toContain("Or [my app/b.js:3](2). It has the words.");
    expect(annotations).toMatch(
      /^::error file=my app\/\[id]\/é#1%2C%25\.js,line=2,title=Prefixscope%3A system_changed%3Adate::.+$/,
    );
  });

  test("the root is the checkout: through a link, below the workspace, above a submodule, or without Git", async () => {
    const path = scratch({ "repo/.git/HEAD": "", "repo/sub/.git": "", "repo/sub/a.js": CODE, "plain/src/a.js": CODE });
    symlinkSync(path("repo"), path("link"));
    const place = async (source: string, workspace: string) =>
      (await publish({ source: path(source), leads: () => [lead("a.js")], env: { GITHUB_WORKSPACE: path(workspace) } }))
        .places[0];
    expect(await place("link/sub", "repo")).toBe("sub/a.js:1");
    expect(await place("repo/sub", "")).toBe("sub/a.js:1");
    expect(await place("plain/src", "plain")).toBe("src/a.js:1");
  });

  test("a guess is called one", async () => {
    const leads = () => [lead("a.js", 1, { guess: true, reason: "A guess: it reads the clock." })];
    const { results, annotations, summary } = await publish({ leads });
    expect(results[0]).toMatchObject({ properties: { guess: true }, message: { text: expect.stringContaining("A guess:") } });
    expect(annotations).toContain("(the line is a guess)::");
    expect(summary).toContain("A guess:");
  });

  test.each([
    ["package.json", '{\n"keywords": ["ai"],\n"dependencies": {\n"openai": "1",\n"ai": "1"\n}}', "node_modules/ai/a.js", "ai", 5],
    ["requirements.txt", "# lang_chain\nlang-chain-core\nLang-Chain[aws]>=1\n", ".venv/lang_chain/a.py", "lang_chain", 3],
    ["apps/bot/package.json", '{\n"@x/y": "1"}', "apps/bot/node_modules/@x/y/a.js", "@x/y", 2],
  ])(
    "a lead in an installed package stands on the line of %s that asks for it",
    async (manifest, text, file, dependency, line) => {
      const path = createRepository({ [manifest]: text, "own.js": CODE }, { [file]: CODE });
      const { results, places } = await publish({ source: path(), leads: () => [lead(file, 2, { dependency }), lead("own.js")] });
      expect(places).toEqual([`${manifest}:${line}`]);
      expect(results[0].message.text).toContain(`See ${file}:2, in the package ${dependency}.`);
      expect(results[0].relatedLocations.map(namePlace)).toEqual(["own.js:1"]);
    },
  );

  test("a committed package is a place, and one that no manifest names gives way to the next lead", async () => {
    const path = createRepository({ "vendor/x/a.js": CODE, "own.js": CODE }, { "node_modules/x/a.js": CODE });
    const place = async (file: string) =>
      (await publish({ source: path(), leads: () => [lead(file, 2, { dependency: "x" }), lead("own.js", 3)] })).places;
    expect(await place("vendor/x/a.js")).toEqual(["vendor/x/a.js:2"]);
    expect(await place("node_modules/x/a.js")).toEqual(["own.js:3"]);
  });

  test("with no lead in the repository, the workflow or a manifest stands in, and the message says so", async () => {
    const path = createRepository({ ".github/workflows/ci.yml": CODE, "pyproject.toml": CODE });
    const outside = await publish({ source: path(), leads: () => [lead(scratch({ "a.js": CODE })("a.js"))] });
    expect(outside.places).toEqual(["pyproject.toml:1"]);
    const env = { GITHUB_WORKFLOW_REF: "ada/bot/.github/workflows/ci.yml@refs/pull/1/merge" };
    const { places, results } = await publish({ source: path(), leads: () => [], env });
    expect(places).toEqual([".github/workflows/ci.yml:1"]);
    expect(results[0].message.text).toContain("No line of the source was found for this.");
  });
});

describe("results", () => {
  test("one edit in many conversations is one result, and the same kind on another line is another", async () => {
    const log = ["a", "b", "c", "d"].map(dated).join("");
    const { results, places } = await publish({
      log,
      leads: (index) => [[], [lead("a.js", 1)], [lead("a.js", 2)], [lead("a.js", 1)]][index],
    });
    expect(places).toEqual(["a.js:1", "a.js:2"]);
    expect(results[0].message.text).toContain("Also in 2 other conversations.");
  });

  test("fingerprints outlast another log, and lines that are added above", async () => {
    const fingerprint = async (name: string, above: number) => {
      const source = scratch({ "a.js": "// more\n".repeat(above) + CODE })();
      return (await publish({ log: dated(name), source, leads: () => [lead("a.js", above + 2)] })).results[0].partialFingerprints;
    };
    expect(await fingerprint("later", 5)).toEqual(await fingerprint("earlier", 0));
  });

  test("a line's hash ignores spacing and the kind of line end, and counts lines that are alike", () => {
    // For an empty file only the end mark is left: 65535 * 37 ** 99, modulo 2 ** 64.
    expect(computeLineHash("", 1)).toBe(`${((65535n * 37n ** 99n) % 2n ** 64n).toString(16)}:1`);
    expect(computeLineHash("a\r\n\tb c\rd", 2)).toBe(computeLineHash("bc\nd", 1));
    expect(computeLineHash("bc\ne", 1)).not.toBe(computeLineHash("bc\nd", 1));
    expect(computeLineHash("same\n".repeat(50), 3)).toMatch(/:3$/);
    expect(computeLineHash("a\nb", 3)).toBeNull();
  });

  test("an allowed finding is suppressed and not annotated, and another kind of its cause is not", async () => {
    const log =
      dated() + agentLog({ name: "other", turns: 4, body: (turn) => ({ system: turn < 3 ? "Be brief." : "Be kind." }) });
    const { results, annotations, summary } = await publish({ log, flags: { allow: [parseAllowance("system_changed:date")] } });
    expect(results).toMatchObject([
      { ruleId: "system_changed", level: "error", suppressions: [] },
      {
        ruleId: "system_changed",
        level: "note",
        suppressions: [{ kind: "external" }],
        properties: { name: "system_changed:date" },
      },
    ]);
    expect(listWorkflowCommands(annotations)).toEqual([expect.not.stringContaining("%3Adate")]);
    expect(summary).toContain("### Allowed: `system_changed:date`");
  });

  test("at most ten errors are annotated, and the summary counts what it leaves out", async () => {
    const log = Array.from({ length: 32 }, (_, index) => dated(`run ${index}`)).join("");
    const source = scratch({ "a.js": "line\n".repeat(40) })();
    const { results, annotations, summary } = await publish({ log, source, leads: (index) => [lead("a.js", index + 1)] });
    expect([results.length, listWorkflowCommands(annotations).length]).toEqual([32, 10]);
    expect(summary).toContain("leaves out 2 alerts");
  });
});

describe("text from the log and the source", () => {
  test("secrets are masked under --show-secrets too", async () => {
    const shown = await publish({ log: secretLog(), flags: { showSecrets: true } });
    expect(shown.all).toContain("[secret ");
    expect(shown.all).not.toContain(SECRET_CANARY);
  });

  test("only an edited passage is quoted, as at the level edits", async () => {
    const { results, all } = await publish({ log: canaryLog() });
    expect(all).toContain(`${CANARY}_rewritten`);
    for (const hidden of [
      "summary",
      "thought",
      "reworded",
      "signature",
      "session",
      "hint",
      "error",
      "beta",
      "model",
      "url",
      "moved",
    ])
      expect(all).not.toContain(`${CANARY}_${hidden}`);
    expect(all).not.toContain("log.jsonl");
    expect(results.length).toBeGreaterThan(15);
  });

  test("a long edit is cut", async () => {
    const body = (turn: number) => ({ system: `Fix it.${turn < 3 ? "" : ` ${"more words ".repeat(40)}FINALE`}` });
    const { all } = await publish({ log: agentLog({ name: "long", turns: 4, body }) });
    expect(all).toContain("more words");
    expect(all).not.toContain("FINALE");
  });

  test("it starts no link, placeholder, workflow command, Markdown or HTML", async () => {
    const text = "{0} [a](1) \\[b](2) <img src=x> ``` **c** @ada #12 www.a.example $x$ %0A ##[error]\n::error::d\n# e";
    const tools = (turn: number) => ({ tools: ["run", ...(turn < 3 ? [] : [text])].map((name) => ({ name, input_schema: {} })) });
    const source = scratch({ "a.js": CODE, [`${text}.js`]: CODE })();
    const leads = () => [lead("a.js", 1, { reason: text }), lead(`${text}.js`, 1, { reason: text })];
    const { results, annotations, summary } = await publish({
      log: agentLog({ name: "odd", turns: 4, body: tools }),
      source,
      leads,
    });

    const message = results[0].message.text;
    expect(message).toContain("{{0}} \\[a\\](1) \\\\\\[b\\](2)");
    expect(message.replace(/\\.|\{\{|\}\}/g, "").match(/[[\]{}]/g)).toEqual(["[", "]"]);

    expect(annotations).toMatch(/^::error [^\n]+$/);
    expect(annotations).toContain("%250A");
    expect(listWorkflowCommands(decodeURIComponent(annotations))).toHaveLength(1);
    expect(annotations).not.toContain("##[");

    const html = marked.parse(summary);
    expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["h2", "h3", "p", "code", "pre", "ol", "ul", "li", "strong"]));
    expect(html.match(/<strong>.*?</g)).toEqual(["<strong>Fix.<"]);
    expect(html.replace(/<code.*?<\/code>/gs, "")).not.toMatch(/@ada|#12|www\./);
  });
});
