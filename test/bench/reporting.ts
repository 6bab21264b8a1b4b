import assert from "node:assert";
import { join } from "node:path";
import { editedLog, HABITS } from "./edited-logs";
import { against, mediansOf, row, runCheckWith, scratch, withLog } from "./measure";

/** `check --html` on one long conversation, against `check` alone. */

const RUNS = 3;
const TURNS = 2000;

async function msWithReport(log: string, level: string) {
  const { ms, stderr } = await runCheckWith(log, "--html", join(scratch, "report.html"), "--level", level);
  assert.match(stderr, /^Wrote /);
  return ms;
}

export async function reporting() {
  for (const habit of ["long", "clock"] as const)
    for (const turns of [TURNS / 10, TURNS])
      await withLog(editedLog(habit, turns), async (log) => {
        const times = await mediansOf(RUNS, async () => ({
          base: (await runCheckWith(log)).ms,
          edits: await msWithReport(log, "edits"),
          full: await msWithReport(log, "full"),
        }));
        for (const level of ["edits", "full"])
          row(`A report file at \`${level}\`, ${turns} turns with ${HABITS[habit].what}`, against(times[level], times.base));
      });
}
