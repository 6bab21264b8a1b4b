import { groupBy } from "@/lib/base/maps";
import { isHarmful, SEVERITIES } from "@/lib/base/vocabulary";
import { formatCount, toExcerpt } from "@/lib/base/words";
import { CAUSES } from "@/lib/engine";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { ShownChange } from "@/lib/protocol/results";
import type { SourceLead } from "@/lib/protocol/source-lead";
import type { ReportedFinding } from "@/lib/report/report-types";
import { canQuote, limitDiff, MAX_LABEL } from "@/lib/report/share/limited-detail";
import { replaceLabel } from "@/lib/report/share/limited-view";
import type { Survey } from "@/lib/report/survey";
import type { Gate } from "../gate";
import type { PlacedLead, PullRequestAlert } from "./alert";
import type { Repository, RepositoryPlace } from "./repository";

/**
 * Turns findings into alerts. More people read a pull request than the log, so log text gets here only through the functions of
 * the share level `edits`, and a lead's line of code is left for GitHub to show.
 */

export interface AlertContext {
  /** It must mask secrets. */
  survey: Survey;
  gate: Gate;
  repository: Repository;
  /** Where an alert stands that has no better place. */
  runPlace: RepositoryPlace;
  /** Whether there was a folder to search for leads. */
  hasSource: boolean;
}

/** A diff needs its part of the log examined again, so only the first alerts get one. */
const MAX_DIFFS = 40;
const MAX_REASON = 400;

const rankSeverity = ({ severity }: Pick<ReportedFinding, "severity">): number => SEVERITIES.indexOf(severity);

/**
 * Groups the findings that are one edit, worst first: those of one kind with the same best lead. A finding without a lead joins the
 * first group of its kind.
 */
function groupByEdit(findings: ReportedFinding[]): ReportedFinding[][] {
  const worstFirst = findings.toSorted((a, b) => rankSeverity(a) - rankSeverity(b));
  const kinds = groupBy(worstFirst, ({ cause, kind, allowed, madeBy }) => `${cause} ${kind} ${allowed} ${madeBy === "gateway"}`);
  return [...kinds.values()].flatMap((alike) => {
    const firstLead = alike.find(({ sources }) => sources?.length)?.sources?.[0];
    const groups = groupBy(alike, ({ sources }) => {
      const lead = sources?.[0] ?? firstLead;
      return `${lead?.file}:${lead?.line}`;
    });
    return [...groups.values()];
  });
}

function chooseLevel(finding: ReportedFinding, { failOn, require }: Gate): PullRequestAlert["level"] {
  // Code scanning ignores SARIF's suppressions, and would fail its own check for an allowed error.
  if (finding.allowed) return "note";
  if (rankSeverity(finding) <= rankSeverity({ severity: failOn }) || (require && isHarmful(finding))) return "error";
  return finding.severity === "note" ? "note" : "warning";
}

function limitMessage({ cause, message, label, plainLabel }: ReportedFinding): string {
  return replaceLabel(message, label, canQuote(cause, "edits") ? toExcerpt(label, MAX_LABEL) : plainLabel);
}

function limitChanges(finding: ReportedFinding, survey: Survey): ShownChange[] {
  const changes = survey.inspect(finding).listChanges();
  return limitDiff({ changes, fromIndex: 0, toIndex: 0, moreChanges: 0, appendedMessages: 0, ignored: [] }, "edits").changes;
}

function placeLead(lead: SourceLead, repository: Repository): PlacedLead {
  const place = repository.placeLead(lead);
  const holder = lead.dependency === undefined ? "" : `, in the package ${lead.dependency}`;
  const label = `${place?.file ?? lead.file}:${lead.line}${holder}`;
  return { label, place, reason: toExcerpt(lead.reason, MAX_REASON), guess: lead.guess };
}

function explainNoLead({ sources }: ReportedFinding, hasSource: boolean): string {
  if (sources?.length) return "No line that may make this edit is in the repository.";
  if (sources) return "No line of the source was found for this.";
  return hasSource ? "No line of the source was searched for." : "Add --source DIR to search for the line of code.";
}

/** Picks the best lead, or what stands in for it. `remarks` says so if the place is no lead, since it would be taken for one. */
function choosePlace(
  finding: ReportedFinding,
  leads: PlacedLead[],
  { repository, runPlace, hasSource }: AlertContext,
): Pick<PullRequestAlert, "place" | "remarks"> {
  const [best] = finding.sources ?? [];
  const manifest = best && !leads[0]?.place ? repository.placeDependency(best) : null;
  if (manifest)
    return { place: manifest, remarks: [`The best lead is in the package ${best?.dependency}, which the manifest asks for.`] };
  const leadPlace = leads.find(({ place }) => place)?.place;
  if (leadPlace) return { place: leadPlace, remarks: [] };
  const logPlace = repository.placeCommitted(finding.firstRequest.file, finding.logLine ?? 1);
  const standIn = logPlace ? "It is shown on the call in the log." : "It is shown on a file that stands for the whole run.";
  return { place: logPlace ?? runPlace, remarks: [`${explainNoLead(finding, hasSource)} ${standIn}`] };
}

function describeExtent(group: ReportedFinding[]): string[] {
  const others = new Set(group.map(({ conversation }) => conversation)).size - 1;
  const testName = group.find((finding) => finding.testName)?.testName;
  return [
    ...(others > 0 ? [`Also in ${formatCount(others, "other conversation")}.`] : []),
    ...(testName ? [`Seen in the test "${toExcerpt(testName, MAX_LABEL)}".`] : []),
  ];
}

function buildAlert(worst: ReportedFinding, group: ReportedFinding[], hasDiff: boolean, context: AlertContext): PullRequestAlert {
  const { cause, kind, allowed, fix } = worst;
  const { title } = CAUSES[cause];
  const name = buildFingerprint(cause, kind);
  const located = group.find(({ sources }) => sources?.length) ?? worst;
  const leads = (located.sources ?? []).map((lead) => placeLead(lead, context.repository));
  const { place, remarks } = choosePlace(located, leads, context);
  const [best] = located.sources ?? [];
  const description = `${title}. Prefixscope compares each request to Claude with the earlier ones of its conversation, to find what makes the API drop or reject thinking blocks.`;
  return {
    rule: { id: cause, title, description },
    name,
    level: chooseLevel(worst, context.gate),
    isAllowed: allowed,
    message: limitMessage(worst),
    remarks: [...(allowed ? ["Allowed by --allow."] : []), ...describeExtent(group), ...remarks],
    changes: hasDiff ? limitChanges(worst, context.survey) : [],
    advice: fix?.advice ?? null,
    place,
    leads,
    identity: JSON.stringify([name, best && place.file, best?.code]),
  };
}

export function buildFindingAlerts(context: AlertContext): PullRequestAlert[] {
  return groupByEdit(context.survey.report.findings).flatMap((group, index) =>
    group[0] ? buildAlert(group[0], group, index < MAX_DIFFS, context) : [],
  );
}
