import { expect, it } from "vitest";
import type { Status } from "@/lib/model/vocabulary";
import { fixOutcome } from "@/lib/view/fix-outcome";

const NONE = { broken: 0, at_risk: 0, reasoning_lost: 0, unknown: 0, healthy: 0, untested: 0 };

/** `run("broken healthy", "a", "b")` has two sessions and two causes. */
function run(statuses: string, ...causes: string[]) {
  const counts = { ...NONE };
  for (const status of statuses.split(" ")) counts[status as Status]++;
  return { statuses: counts, causes: causes.map((fingerprint) => ({ fingerprint, label: fingerprint })), pending: 0 };
}

it.each([
  [run("broken", "a"), run("healthy"), "fixed", "a gone"],
  [run("broken", "a"), run("healthy untested"), "fixed", "a gone"],
  [run("broken", "a"), run("untested"), "unproven", "a not_seen"],
  [run("broken", "a"), run("healthy unknown"), "unproven", "a not_seen"],
  [run("broken", "a"), { ...run("healthy"), pending: 1 }, "unproven", "a not_seen"],
  [run("broken", "a"), run("at_risk", "a"), "not_fixed", "a remains"],
  [run("broken", "a", "b"), run("broken", "b", "c"), "partly_fixed", "a gone, b remains, c new"],
  [run("healthy"), run("broken", "a"), "not_fixed", "a new"],
  [run("healthy"), run("healthy"), "nothing_to_fix", ""],
])("%#: $2, with $3", (before, after, outcome, changes) => {
  const result = fixOutcome({ before, after, sessionsOnBothSides: 0 });
  expect(result.outcome).toBe(outcome);
  expect(result.causes.map(({ label, change }) => `${label} ${change}`).join(", ")).toBe(changes);
});

it("concludes nothing from sides that share a session", () => {
  const result = fixOutcome({ before: run("broken healthy", "a"), after: run("healthy"), sessionsOnBothSides: 1 });
  expect(result.outcome).toBe("unproven");
  expect(result.sentence).toContain("share 1 session");
});
