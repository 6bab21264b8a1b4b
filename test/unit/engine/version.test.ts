import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resultStamp } from "@/lib/engine";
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

/** Stored summaries are computed anew only when the stamp changes, so the same stamp must mean the same results. */
test("a log's result changes only together with the stamp", async () => {
  const results = {};
  for (const [name, log] of logs()) {
    const [{ report, examination }, targeted] = [await judge(log), await judge(log, "claude-opus-5-5")];
    results[`${name} ${digest(log)}`] = digest(JSON.stringify([report, buildSummary(examination), targeted.report]));
  }
  const stamp = resultStamp(BUILT_IN_MODELS);
  const recorded = JSON.parse(readFileSync(RECORD, "utf8"));
  const changed = Object.keys(results).filter((log) => log in recorded.results && recorded.results[log] !== results[log]);
  // This comes first, so that updating the snapshot cannot stand in for a new version.
  if (recorded.stamp === stamp) expect(changed, "Results changed. Raise ENGINE_VERSION in lib/engine/version.ts").toEqual([]);
  await expect(
    `${JSON.stringify({ stamp, results }, null, 1)}\n`,
    "Record it: npm run test:unit -- version -u",
  ).toMatchFileSnapshot("../../fixtures/results.json");
});
