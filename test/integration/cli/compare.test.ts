import { expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { Agent } from "@/test/support/conversation";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";

// The runs share their signatures and ids, as reruns against a stub do. Read as one log, they would be one conversation.
const LOGS = {
  broken: agentLog({ name: "run", turns: 4, body: datedPrompt([3]) }),
  fixed: agentLog({ name: "run", turns: 4, day: 1 }),
  short: agentLog({ name: "run", turns: 2, day: 1 }),
  torn: `${agentLog({ name: "run", turns: 4, day: 1 })}{"request": \x1b[2J`,
  uncached: String(new Agent().turns(4, { usage: { input_tokens: 5000, output_tokens: 10 } }).log),
  unreadable: "Hello.",
};

function compare(call: string, input = "") {
  const path = scratch(LOGS);
  return runCommand(["compare", ...call.split(" ").map((word) => (word.startsWith("-") ? word : path(word)))], {}, input);
}

test.each([
  ["broken fixed", 0, /^GONE system_changed$/m],
  ["broken short", 1, /^NOT EXERCISED system_changed\n.*\n.*stopped at turn 2/m],
  ["broken broken", 1, /^STILL THERE system_changed$/m],
  ["fixed broken", 1, /older.*^NEW system_changed$/ms],
  ["--allow=system_changed:date fixed broken", 0, /apart from what you allowed.*Allowed, and not compared: system_changed:date/s],
  ["--allow=system_changed:clock broken broken", 1, /^STILL THERE system_changed$/m],
  ["--allow=system_changed broken torn", 1, /^Not proven/],
  ["fixed fixed", 0, /^Neither run/],
  ["uncached fixed", 0, /^ {2}before {2}0% .*cache_marker_missing\n {2}after .*no fault shows/m],
  ["fixed uncached", 0, /^ {2}after .*cache_marker_missing/m],
  ["broken torn", 1, /torn:5.*^NOT EXERCISED system_changed$.*^DOUBT record_skipped$/ms],
  ["broken unreadable", 2, /unreadable: no request could be read/],
  ["missing fixed", 2, /missing/],
  ["broken", 2, /missing required argument/],
  ["broken fixed short", 2, /too many arguments/],
  ["- -", 2, /only one/],
])("compare %s exits with %i", async (call, code, printed) => {
  const result = await compare(call);
  expect(result.stdout + result.stderr).toMatch(printed);
  expect(result.code).toBe(code);
});

test("--json gives each cause's state, and a side may be standard input", async () => {
  const { code, stdout } = await compare("--json broken -", LOGS.short);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    version: 1,
    outcome: "unproven",
    causes: [{ cause: "system_changed", state: "not_exercised" }],
    before: { status: "broken", requests: 4 },
    after: { path: "-", status: "healthy", requests: 2 },
  });
});
