import { groupBy } from "@/lib/base/maps";
import { counted, excerpt, listed } from "@/lib/base/words";
import { compareEdit, compareSides, isSynthetic } from "@/lib/engine";
import { isHarmful } from "@/lib/model/vocabulary";
import type { Fix, GatewayChanges } from "@/lib/protocol/results";
import { FRAMEWORK_IDS, FRAMEWORKS } from "@/lib/recipes/frameworks";
import type { Recipe } from "@/lib/recipes/recipes";
import { topicsOf } from "@/lib/recipes/topics";
import type { Report, ReportedFinding } from "@/lib/report/json-report";
import { isAllSimulated } from "@/lib/examination/facts/totals";
import { field } from "../shared/terminal";
import type { CheckedLog } from "./checked-log";
import { costOf } from "./cost-lines";
import { diffLines } from "./diff-lines";

/** What `check` prints of the findings. */

const MAX_FINDINGS = 40;
const MAX_ERROR_LENGTH = 600;

function fixLines({ advice, snippet, betaHeaders }: Fix): string[] {
  return [
    field("fix", advice),
    ...(snippet?.split("\n").map((text) => field("", text)) ?? []),
    ...(betaHeaders.length > 0 ? [field("header", `anthropic-beta: ${betaHeaders.join(",")}`)] : []),
  ];
}

function recipeLines({ framework, feature, advice, cautions, code, ranOn }: Recipe, index: number): string[] {
  return [
    field("recipe", `${FRAMEWORKS[framework]}: ${index === 0 ? "this usually comes" : "or it comes"} from ${feature}.`),
    ...[advice, ...cautions, `This code is tested on ${ranOn}:`].map((text) => field("", text)),
    ...["", ...code.split("\n")].map((text) => field("", `  ${text}`).trimEnd()),
  ];
}

function frameworkLines({ findings }: Report): string[] {
  return findings.some((finding) => finding.framework === null && topicsOf(finding).length > 0)
    ? [`For the fix in a framework's own code, add --framework with one of ${FRAMEWORK_IDS.join(", ")}.`]
    : [];
}

function gatewayLines(gateway: GatewayChanges | null): string[] {
  if (!gateway?.names.length) return [];
  return [
    field(
      "gateway",
      `It changed ${listed(gateway.names)}.${gateway.changes.length > 0 ? " From the client's request to the upstream's:" : ""}`,
    ),
    ...diffLines(gateway.changes),
  ];
}

function findingLines(reported: ReportedFinding, others: number, outcome: CheckedLog): string[] {
  const { log, survey, allow } = outcome;
  const { described, examination } = survey.lookInto(reported);
  const { occurrence, finding } = described;
  const { severity, cause, message, path, firstRequest, fix } = reported;
  const line = log.placements.find(({ file, index }) => file === firstRequest.file && index === firstRequest.index)?.line;
  const place = `${firstRequest.file}${line ? `:${line}` : ""}, request ${firstRequest.index}${path ? `, ${path}` : ""}`;
  const request = examination.requestOf(occurrence.exchange);
  const cost = costOf(reported);
  const isShown = severity !== "note" || cost.length > 0;
  const mask = examination.mask();
  const shown = isShown && occurrence.part ? mask.answer(compareEdit(occurrence, examination).changes) : [];
  const diff = diffLines(shown.filter((change) => change.cause === cause));
  // Where the log shows no edit, what the API said is the only clue.
  const [refused = diff.length === 0 && isHarmful(reported) ? occurrence.exchange : undefined] = finding.refused;
  const error = excerpt(mask.text(refused?.error?.message ?? ""), MAX_ERROR_LENGTH);
  return [
    `${severity.toUpperCase()} ${cause}${allow.includes(cause) ? " (allowed)" : ""}`,
    `  ${message}`,
    field("where", place),
    ...(others > 0 ? [field("also", `in ${counted(others, "other conversation")}`)] : []),
    ...diff,
    ...gatewayLines(reported.madeBy === "gateway" ? mask.answer(compareSides(request, examination)) : null),
    ...(message.includes(error) ? [] : [field("error", error)]),
    ...(cost.length > 0 && !isSynthetic(request.conversation) ? [field("cost", cost.join("; "))] : []),
    ...(fix && isShown ? fixLines(fix) : []),
    ...reported.recipes.flatMap(recipeLines),
  ];
}

/** The same edit in many conversations is printed once, and so is text that several fixes share. */
export function findingParagraphs(outcome: CheckedLog): string[][] {
  const { survey, report } = outcome;
  const groups = [...groupBy(report.findings, ({ severity, cause, kind }) => `${severity} ${cause} ${kind}`).values()];
  const paragraphs = groups
    .slice(0, MAX_FINDINGS)
    .map(([first, ...others]) => (first ? findingLines(first, others.length, outcome) : []));
  const fixes = report.findings.flatMap(({ severity, fix }) => (severity === "note" ? [] : (fix ?? [])));
  // No real conversation is stuck in a simulated run.
  const rescues = isAllSimulated(survey.tally) ? [] : fixes.map(({ rescue }) => rescue);
  const standing = [...rescues, ...fixes.map(({ rollout }) => rollout)].flatMap((text) => text ?? []);
  return [
    ...paragraphs,
    groups.length > MAX_FINDINGS ? ["There are more findings: use --json for all."] : [],
    [...new Set(standing), ...frameworkLines(report)],
  ];
}
