import type { Status } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";

interface Run {
  causes: { fingerprint: string; label: string }[];
  statuses: Record<Status, number>;
  /** Sessions that wait for analysis. */
  pending: number;
}

type Runs = { before: Run; after: Run; sessionsOnBothSides: number };

/** `not_seen`: the later run does not show it, and could not have. */
export type CauseChange = "gone" | "not_seen" | "remains" | "new";

interface FixOutcome {
  outcome: "fixed" | "partly_fixed" | "not_fixed" | "unproven" | "nothing_to_fix";
  sentence: string;
  causes: { fingerprint: string; label: string; change: CauseChange }[];
}

/** Why the absence of a cause from the later run proves nothing, if it does not. */
function doubtAbout({ statuses, pending }: Run): string | null {
  if (pending > 0) return "it is still being analysed";
  if (statuses.unknown > 0) return "its log cannot show that all replayed thinking held";
  const tested = statuses.healthy + statuses.broken + statuses.at_risk + statuses.reasoning_lost;
  return tested === 0 ? "it replayed no thinking" : null;
}

/** Whether a later run shows that the causes of an earlier one were fixed. */
export function fixOutcome({ before, after, sessionsOnBothSides }: Runs): FixOutcome {
  const has = (run: Run, fingerprint: string): boolean => run.causes.some((cause) => cause.fingerprint === fingerprint);
  const doubt = doubtAbout(after);
  function changeOf(fingerprint: string): CauseChange {
    if (has(after, fingerprint)) return has(before, fingerprint) ? "remains" : "new";
    return doubt ? "not_seen" : "gone";
  }
  const all = [...before.causes, ...after.causes.filter(({ fingerprint }) => !has(before, fingerprint))];
  const causes = all.map(({ fingerprint, label }) => ({ fingerprint, label, change: changeOf(fingerprint) }));
  const count = (wanted: CauseChange): number => causes.filter(({ change }) => change === wanted).length;
  const result = (outcome: FixOutcome["outcome"], sentence: string): FixOutcome => ({ outcome, sentence, causes });

  if (sessionsOnBothSides > 0) {
    return result(
      "unproven",
      `The two sides share ${counted(sessionsOnBothSides, "session")}, counted whole on each. Compare separate runs.`,
    );
  }
  if (before.pending > 0) return result("unproven", "The earlier run is still being analysed.");
  if (after.causes.length > 0) {
    const tally = `${count("gone")} gone, ${count("remains")} still there, ${count("new")} new`;
    return result(
      count("gone") > 0 ? "partly_fixed" : "not_fixed",
      `The later run still breaks or loses thinking. Causes: ${tally}.`,
    );
  }
  if (doubt) return result("unproven", `The later run proves nothing yet: ${doubt}.`);
  if (causes.length === 0) return result("nothing_to_fix", "Neither run shows anything that broke or lost a thinking block.");
  const gone = causes.length === 1 ? "The cause is" : `All ${causes.length} causes are`;
  return result("fixed", `${gone} gone, and every thinking block that the later run replayed held.`);
}
