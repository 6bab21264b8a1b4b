import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { CAUSES } from "@/lib/engine";
import { computeFactsStamp, computeResultStamp, listStoredWording } from "@/lib/engine/version";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { buildSummary } from "@/lib/report/build-summary";
import { SAMPLES } from "@/lib/samples/catalogue";
import { ADAPTIVE } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { sampleLog } from "@/test/support/sample-logs";
import { EXAMPLES } from "../causes/examples";

const RECORD = new URL("../../fixtures/results.json", import.meta.url);
const digest = (text: string) => hash("sha256", text).slice(0, 12);

function* logs() {
  for (const { id } of SAMPLES) yield [`sample ${id}`, sampleLog(id)];
  for (const [cause, { finds, passes = {} }] of Object.entries(EXAMPLES)) {
    for (const make of [...finds.map((example) => example.play), ...Object.values(passes)]) yield [cause, String(make().log)];
  }
  for (const [index, script] of fc.sample(steps({ ...APPENDS, ...EDITS }), { seed: 20261226, numRuns: 100 }).entries()) {
    yield ["random agent", String(play(script, index % 2 ? { thinking: ADAPTIVE } : {}).log)];
  }
}

/**
 * The rule: these fields hold wording, and the record notes only whether each is filled. Every other field is a fact,
 * including any that is added later. A fix's `steps` are facts throughout, because they are what a client would send.
 */
const WORDING_FIELDS = new Set(
  "message label plainLabel explanation advice snippet rescue rollout feature cautions code ranOn headline cannotProve note".split(
    " ",
  ),
);

/** Returns `value` without its wording, and with sorted keys. */
function keepFacts(value, field = "") {
  if (field === "steps") return value;
  if (WORDING_FIELDS.has(field)) return value?.length > 0;
  if (Array.isArray(value)) return value.map((item) => keepFacts(item, field));
  if (typeof value !== "object" || value === null) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return Object.fromEntries(keys.sort().map((key) => [key, keepFacts(value[key], key)]));
}

/** A run's evidence is never stored or printed, so the names of its fields are free to change. */
function dropFieldNames(value) {
  if (typeof value !== "object" || value === null) return value;
  return Object.entries(value).flatMap(([field, member]) => (WORDING_FIELDS.has(field) ? [] : [dropFieldNames(member)]));
}

/** Stored summaries are computed again only when the stamp changes, so the same stamp must mean the same facts. */
test("a log's facts change only together with the stamp", async () => {
  const results = {};
  for (const [name, log] of logs()) {
    const { report, examination } = await judge(log);
    const targeted = await judge(log, "claude-opus-5-5");
    const { evidence, ...summary } = buildSummary(examination);
    const facts = [keepFacts([report, summary, targeted.report]), dropFieldNames(evidence)];
    results[`${name} ${digest(log)}`] = digest(JSON.stringify(facts));
  }
  const stamp = computeFactsStamp(BUILT_IN_MODELS);
  const recorded = JSON.parse(readFileSync(RECORD, "utf8"));
  const changed = Object.keys(results).filter((log) => log in recorded.results && recorded.results[log] !== results[log]);
  // This assertion comes first, so that updating the snapshot cannot stand in for a new version.
  if (recorded.stamp === stamp) expect(changed, "Results changed. Raise ENGINE_VERSION in lib/engine/version.ts").toEqual([]);
  await expect(
    `${JSON.stringify({ stamp, results }, null, 1)}\n`,
    "Record it: npm run test:unit -- version -u",
  ).toMatchFileSnapshot("../../fixtures/results.json");
});

/** Lists every string in `value` that has a space, and so is no id or enum value. */
function listSentences(value) {
  if (typeof value === "string") return value.includes(" ") ? [value] : [];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(listSentences) : [];
}

test("the stamp covers every sentence in a stored summary", async () => {
  const withoutCounts = (sentence) => sentence.replace(/\d[\d,]*/g, "N");
  const stamped = new Set(listStoredWording().map(withoutCounts));
  const stored = new Set();
  for (const { finds } of Object.values(EXAMPLES)) {
    // A last line that is cut off adds a doubt.
    const { examination } = await judge(`${finds[0].play().log}{"request":`);
    // The evidence is not stored, and the title quotes the log.
    const { evidence, title, ...summary } = buildSummary(examination);
    expect(summary.doubts).not.toEqual([]);
    for (const sentence of listSentences(summary)) stored.add(withoutCounts(sentence));
  }
  expect(stored.size).toBeGreaterThan(20);
  expect([...stored].filter((sentence) => !stamped.has(sentence))).toEqual([]);
});

test.each([
  ["a cause's title", () => vi.spyOn(CAUSES.system_changed, "title", "get").mockReturnValue("Reworded")],
  ["a kind's label", () => vi.spyOn(CAUSES.system_changed.kinds[0], "label", "get").mockReturnValue("Reworded")],
])("rewording %s refreshes stored summaries without a new version", (_, reword) => {
  const factsBefore = computeFactsStamp(BUILT_IN_MODELS);
  const stampBefore = computeResultStamp(BUILT_IN_MODELS);
  const spy = reword();
  onTestFinished(() => spy.mockRestore());
  // The stamp is memoized per model table, so a copy of the table stands for a new process.
  expect(computeResultStamp({ ...BUILT_IN_MODELS })).not.toBe(stampBefore);
  expect(computeFactsStamp(BUILT_IN_MODELS)).toBe(factsBefore);
});

test("rewording a model's caveat changes no stamp, and removing the caveat does", () => {
  const stampWith = (changeCaveat) => {
    const rules = [...BUILT_IN_MODELS.rules].map(([id, model]) => [id, { ...model, caveat: changeCaveat(model.caveat) }]);
    return computeResultStamp({ ...BUILT_IN_MODELS, rules: new Map(rules) });
  };
  expect(stampWith((caveat) => caveat && "Reworded.")).toBe(computeResultStamp(BUILT_IN_MODELS));
  expect(stampWith(() => null)).not.toBe(computeResultStamp(BUILT_IN_MODELS));
});
