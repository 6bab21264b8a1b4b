import { expect, test } from "vitest";
import { checkLog } from "@/lib/cli/check/checked-log";
import { resolveCheckSettings } from "@/lib/cli/check/options";
import { readPaths } from "@/lib/cli/shared/read-paths";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { gradeLeads, LABELLED_AGENTS } from "@/test/support/labelled-agents";
import { scratch } from "@/test/support/scratch";

async function checkWithSource(log: string, files: Record<string, string>) {
  const settings = await resolveCheckSettings({ failOn: "break", source: scratch(files)() }, []);
  return (await checkLog(await readPaths([log]), settings)).survey.report;
}

test("the leads of the labelled agents are as good as the manual says", async () => {
  const grades = [];
  for (const agent of LABELLED_AGENTS) grades.push(...gradeLeads(agent, await checkWithSource(agent.log, agent.files)));
  const share = (grade: string) => grades.filter((each) => each[grade]).length / grades.length;
  expect(grades).toHaveLength(60);
  expect(share("rightAmongThree")).toBeGreaterThanOrEqual(0.9);
  expect(share("bestAmongThree")).toBeGreaterThanOrEqual(0.8);
  expect(share("rightFirst")).toBeGreaterThanOrEqual(0.8);
});

test("two agents that make the same kind of edit each get their own line", async () => {
  const { log } = new Agent();
  for (const words of ["Your shift began on", "The timetable is valid from"]) {
    const agent = new Agent(
      { system: [text(`${words} 2026-05-01.`)], messages: [{ role: "user", content: words.slice(0, 3) }] },
      log,
    );
    agent
      .turn()
      .edit((body) => (body.system[0].text = `${words} 2026-05-02.`))
      .turn();
  }
  const files = { "shift.py": 'P = f"Your shift began on {day}."', "times.py": 'P = f"The timetable is valid from {day}."' };
  const { findings } = await checkWithSource(scratch({ log: String(log) })("log"), files);
  expect(findings.map(({ sources }) => sources[0].file)).toEqual(["shift.py", "times.py"]);
});

test("a finding with no lead has an empty list", async () => {
  const log = scratch({ log: String(new Agent().turn().edit(changeDate).turn().log) })("log");
  expect((await checkWithSource(log, { "sum.py": "total = 1 + 1" })).findings).toMatchObject([{ sources: [] }]);
});
