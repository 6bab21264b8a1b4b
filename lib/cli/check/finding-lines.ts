import { formatCount, formatList } from "@/lib/base/words";
import { isClientEdit, isSyntheticLog } from "@/lib/engine";
import { isCacheFault } from "@/lib/model/cache-faults";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { Fix, GatewayChanges } from "@/lib/protocol/results";
import { FRAMEWORK_NAMES } from "@/lib/recipes/frameworks";
import { type Recipe, sayNoRecipe, sayUntested } from "@/lib/recipes/recipes";
import { MAX_KINDS_SHOWN, pickExamples } from "@/lib/report/brief-report";
import { listUnshownFrameworks } from "@/lib/report/json-report";
import { omitRepeats } from "@/lib/report/omit-repeats";
import type { Report, ReportedFinding } from "@/lib/report/report-types";
import type { Survey } from "@/lib/report/survey";
import { formatLabelledLine } from "../shared/terminal";
import type { CallLocator } from "./call-locator";
import type { CheckedLog } from "./checked-log";
import { listFindingCosts } from "./cost-lines";
import { formatChanges } from "./diff-lines";
import { foldJson } from "./fold-json";
import { formatSources, suggestSourceFlag } from "./source-lines";

/** Formats the findings that `check` prints. */

function formatFix({ advice, snippet, betaHeaders }: Fix): string[] {
  return [
    formatLabelledLine("fix", advice),
    ...(snippet ? foldJson(snippet) : []).map((text) => formatLabelledLine("", text).trimEnd()),
    ...(betaHeaders.length > 0 ? [formatLabelledLine("header", `anthropic-beta: ${betaHeaders.join(",")}`)] : []),
  ];
}

function formatRecipe({ framework, feature, advice, cautions, code, ranOn, readFrom }: Recipe, index: number): string[] {
  const evidence = readFrom
    ? sayUntested(readFrom)
    : `This code is tested on ${ranOn}. Names that it does not define stand for your own code:`;
  const codeLines = code ? ["", ...code.split("\n")] : [];
  return [
    formatLabelledLine(
      "recipe",
      `${FRAMEWORK_NAMES[framework]}: ${index === 0 ? "this usually comes" : "or it comes"} from ${feature}.`,
    ),
    ...[advice, ...cautions, evidence].map((text) => formatLabelledLine("", text)),
    ...codeLines.map((text) => formatLabelledLine("", `  ${text}`).trimEnd()),
  ];
}

/** `printed` are the findings that `recipesAt` counts. */
function formatRecipes(finding: ReportedFinding, printed: ReportedFinding[]): string[] {
  const holders = (finding.recipesAt ?? [])
    .flatMap((index) => printed[index] ?? [])
    .map(({ cause, kind }) => buildFingerprint(cause, kind));
  const reference = holders.length > 0 ? [formatLabelledLine("recipe", `See above, under ${formatList(holders)}.`)] : [];
  const lines = [...finding.recipes.flatMap(formatRecipe), ...reference];
  if (lines.length > 0) return lines;
  const lacksRecipe = isClientEdit(finding) && listUnshownFrameworks(finding).length === 0;
  return lacksRecipe ? [formatLabelledLine("recipe", sayNoRecipe(finding.framework))] : [];
}

function suggestFrameworkFlag({ frameworksWithRecipes: ids }: Report): string[] {
  return ids.length > 0 ? [`For the fix in a framework's own code, add --framework with one of ${ids.join(", ")}.`] : [];
}

function formatGatewayChanges(gateway: GatewayChanges | null): string[] {
  if (!gateway?.names.length) return [];
  const diffIntro = gateway.changes.length > 0 ? " From the client's request to the upstream's:" : "";
  return [
    formatLabelledLine("gateway", `It changed ${formatList(gateway.names)}.${diffIntro}`),
    ...formatChanges(gateway.changes),
  ];
}

/** `repeats` is the number of other conversations with the same finding. */
function formatFinding(
  finding: ReportedFinding,
  repeats: number,
  { survey, source }: CheckedLog,
  locator: CallLocator,
): string[] {
  const { severity, cause, kind, allowed, notAllowed, message, path, apiError = "", fix } = finding;
  const detail = survey.inspect(finding);
  const costs = listFindingCosts(finding);
  // A note that cost nothing is printed without its diff and fix, unless it is about a marker that is of no use.
  const isExpanded = severity !== "note" || costs.length > 0 || isCacheFault(cause);
  const diff = isExpanded ? formatChanges(detail.listChanges()) : [];
  const place = locator.locate(finding.firstRequest);
  return [
    `${severity.toUpperCase()} ${buildFingerprint(cause, kind)}${allowed ? " (allowed)" : ""}`,
    `  ${message}`,
    ...(notAllowed
      ? [
          formatLabelledLine(
            "note",
            `Not allowed: --allow does not name ${formatList(notAllowed)}, which this finding also holds.`,
          ),
        ]
      : []),
    ...formatSources(finding, source),
    formatLabelledLine("where", path ? `${place}, ${path}` : place),
    ...(repeats > 0 ? [formatLabelledLine("also", `in ${formatCount(repeats, "other conversation")}`)] : []),
    ...diff,
    ...(finding.madeBy === "gateway" ? formatGatewayChanges(detail.findGatewayChanges()) : []),
    ...(message.includes(apiError) ? [] : [formatLabelledLine("error", apiError)]),
    ...(costs.length > 0 && !detail.isSynthetic ? [formatLabelledLine("cost", costs.join("; "))] : []),
    ...(fix && isExpanded ? formatFix(fix) : []),
  ];
}

/** Lists the advice on stuck and running conversations. Many fixes share it, so it is printed once, after all findings. */
function listSharedAdvice({ report, tally }: Survey): string[] {
  const fixes = report.findings.flatMap(({ severity, fix }) => (severity === "note" ? [] : (fix ?? [])));
  // A simulated run leaves no real conversation stuck.
  const rescues = isSyntheticLog(tally) ? [] : fixes.flatMap(({ rescue }) => rescue ?? []);
  const rollouts = fixes.flatMap(({ rollout }) => rollout ?? []);
  return [...new Set([...rescues, ...rollouts])];
}

/** Returns one paragraph for each kind of finding. The same edit in many conversations is printed once. */
export function formatFindings(checked: CheckedLog, locator: CallLocator): string[][] {
  const { report } = checked.survey;
  const examples = pickExamples(report.findings);
  const printed = examples.slice(0, MAX_KINDS_SHOWN);
  const withoutRepeats = omitRepeats({ findings: printed.map(({ finding }) => finding) }).findings;
  const paragraphs = printed.map(({ finding, repeats }, index) => [
    ...formatFinding(finding, repeats, checked, locator),
    ...formatRecipes(withoutRepeats[index] ?? finding, withoutRepeats),
  ]);
  return [
    ...paragraphs,
    examples.length > MAX_KINDS_SHOWN ? ["There are more findings: use --json for all."] : [],
    [...listSharedAdvice(checked.survey), ...suggestSourceFlag(report.findings, checked.source), ...suggestFrameworkFlag(report)],
  ];
}
