import { groupBy } from "@/lib/base/maps";
import { toSafeJson, toSafeLine } from "../../shared/terminal";
import { type AlertMarkup, describeAlert, type PullRequestAlert } from "./alert";

/** Formats alerts as workflow commands, such as `::error file=src/prompt.ts,line=4,title=…::The date changed.` */

const COMMANDS = { error: "error", warning: "warning", note: "notice" };
/** The runner keeps this many annotations of each level from one step. */
const MAX_PER_LEVEL = 10;

const MARKUP: AlertMarkup = { escape: toSafeLine, nameLead: ({ label }) => toSafeLine(label) };

const escapeData = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string): string => toSafeJson(text).replace(/[%\r\n:,]/g, encodeURIComponent);

function formatAnnotation(alert: PullRequestAlert): string {
  const { name, level, place, leads } = alert;
  const isGuess = leads.some((lead) => lead.place === place && lead.guess);
  const title = `Prefixscope: ${name}${isGuess ? " (the line is a guess)" : ""}`;
  const location = place.file === "." ? "" : `file=${escapeProperty(place.file)},line=${place.line},`;
  return `::${COMMANDS[level]} ${location}title=${escapeProperty(title)}::${escapeData(describeAlert(alert, MARKUP).join("\n"))}`;
}

/** Leaves out what was allowed, and a note with no lead. The job summary has those too. */
export function formatAnnotations(alerts: PullRequestAlert[]): string[] {
  const shown = alerts.filter(({ isAllowed, level, leads }) => !isAllowed && (level !== "note" || leads.length > 0));
  return [...groupBy(shown, ({ level }) => level).values()].flatMap((alike) =>
    alike.slice(0, MAX_PER_LEVEL).map(formatAnnotation),
  );
}
