import type { ShownChange } from "@/lib/protocol/results";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { formatDiff } from "@/lib/report/diff-text";
import type { RepositoryPlace } from "./repository";

/** One thing to tell a pull request: a result in SARIF, an annotation, and a section of the job summary. */
export interface PullRequestAlert {
  /** A cause, or a name for what else keeps a run from being clean. Its texts hold no log text. */
  rule: { id: string; title: string; description: string };
  /** The rule and its kind, as `--allow` takes them: `system_changed:date`. */
  name: string;
  /** `error` means that this alert fails the run. */
  level: "error" | "warning" | "note";
  isAllowed: boolean;
  message: string;
  /** Further sentences, such as the test's name, or why the alert stands where it does. */
  remarks: string[];
  changes: ShownChange[];
  /** What to do. It holds no log text. */
  advice: string | null;
  place: RepositoryPlace;
  /** Best first. */
  leads: PlacedLead[];
  /** The same in every run that makes this edit in this code, on whichever line number. */
  identity: string;
}

export interface PlacedLead extends Pick<SourceLead, "reason" | "guess"> {
  /** As in `src/prompt.ts:4`, or `node_modules/ai/index.js:90, in the package ai`. */
  label: string;
  /** Null if the file is not in the repository. It is the very object in `alert.place` if the alert stands on this lead. */
  place: RepositoryPlace | null;
}

/** How a format writes plain text, and the name of a lead other than the one that the alert stands on. */
export interface AlertMarkup {
  escape(text: string): string;
  nameLead(lead: PlacedLead, index: number): string;
}

const DIFF_SIZE = { places: 1, width: 120 };
const SIDE_NAMES = { removed: "Was", added: "Now", same: "Text" };

/** Writes an alert as lines of plain text. The first line can stand alone. */
export function describeAlert(alert: PullRequestAlert, markup: AlertMarkup): string[] {
  const { message, remarks, changes, advice, place, leads } = alert;
  const diff = changes.slice(0, 1).flatMap((change) => formatDiff(change, DIFF_SIZE).places.flat());
  const opening = [message, ...diff.map(({ side, text }) => `${SIDE_NAMES[side]}: ${text}`), ...remarks];
  const leadLines = leads.map((lead, index) => {
    const name = lead.place === place ? "This line" : `${index === 0 ? "See" : "Or"} ${markup.nameLead(lead, index)}`;
    return `${name}. ${markup.escape(lead.reason)}`;
  });
  return [...opening.map(markup.escape), ...leadLines, ...(advice ? [markup.escape(`Fix: ${advice}`)] : [])];
}
