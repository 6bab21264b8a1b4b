import { Readable } from "node:stream";
import { isHarmful } from "@/lib/base/vocabulary";
import { examine } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import type { SessionView } from "@/lib/protocol/session-view";
import { buildView } from "@/lib/report/build-view";
import { buildReport } from "@/lib/report/json-report";
import type { Agent } from "./conversation";

const CELLS = {
  valid: ".",
  prefix_mismatch: "x",
  unchecked_mismatch: "u",
  model_mismatch: "m",
  bad_signature: "s",
  unknown: "?",
};

/**
 * The timeline as text, a row for each block and a column for each request:
 * + produced  . valid  x prefix_mismatch  u unchecked_mismatch  m model_mismatch  s bad_signature  ? unknown  - stripped  _ absent
 */
function gridOf({ blocks, requests }: SessionView) {
  return blocks.map(({ producerIndex, runs, conversationIndex }) =>
    requests
      .map((request, index) => {
        const run = runs.find(({ from, to }) => from <= index && index <= to && request.conversationIndex === conversationIndex);
        return index === producerIndex ? "+" : !run ? "_" : run.verdict ? CELLS[run.verdict] : "-";
      })
      .join(" "),
  );
}

export async function judge(source: Agent | string, target?: string, models = BUILT_IN_MODELS) {
  const lines = typeof source === "string" ? source : String(source.log);
  const log = await readLogs([{ name: "log.jsonl", bytes: Readable.from([Buffer.from(lines)]) }]);
  const examination = examine(log, { models, target });
  const view = buildView(examination, []);
  const report = buildReport(examination, { ...log, blocks: true });
  const findings = report.findings.filter(isHarmful);
  return {
    examination,
    view,
    report,
    findings,
    grid: gridOf(view),
    causes: findings.map(({ cause }) => cause),
    remarks: report.findings.filter((finding) => !findings.includes(finding)).map(({ cause }) => cause),
    /** The verdicts of the log's last request. */
    last: report.requests.at(-1)?.blocks?.map(({ verdict }) => verdict),
  };
}
