import { pluck } from "@/lib/base/maps";
import type { CostFigures } from "@/lib/cost/figures";
import {
  type AccountSigns,
  type Allowance,
  assessHealth,
  type ConversationFacts,
  checkAllowed,
  type DescribedFinding,
  describeFindings,
  type Examination,
  findAccountSigns,
  findRecipeTopics,
  inspectFinding,
  isSyntheticLog,
  listConversations,
  listJudgedRecords,
  listRequests,
  listSentBlocks,
  listSituations,
  priceConversations,
  type RequestFacts,
  type SecretMask,
  type Tally,
  tallyLog,
} from "@/lib/engine";
import { listLogLimitations } from "@/lib/import/cannot-prove";
import type { MarkedRequest, Place, Placement, Problem } from "@/lib/log/log";
import type { Health } from "@/lib/protocol/results";
import { chooseFramework, FRAMEWORK_IDS, type Framework } from "@/lib/recipes/frameworks";
import { findRecipes, listFrameworksWithRecipe } from "@/lib/recipes/recipes";
import { explainAccount } from "./enforcement";
import { reportDetails } from "./finding-details";
import { DEFAULT_GATE, decideGate, type GateVerdict } from "./gate";
import { writeHarmlessHeadline } from "./headline";
import { omitRepeats } from "./omit-repeats";
import type { Report, ReportedFinding, ReportedRequest, RequestReference } from "./report-types";
import { UNTRUSTED } from "./untrusted-fields";

/**
 * Builds the JSON report. `buildReport` does so from one examination. `survey.ts` does so for a log that is examined in parts:
 * it calls `buildReportLists` on each part, merges the lists, and ends in the same `assembleReport`.
 */

export interface ListOptions {
  /** Where the log's files have each record. Only requests with a placement are listed, once for each placement. */
  placements: Placement[];
  /** Lists each request's thinking blocks with their verdicts. */
  blocks: boolean;
  /** Whose code the recipes show. By default it is the framework that the log shows. */
  framework?: Framework;
  allow?: Allowance[];
}

/** What to report on: all the requests of an examination, with some or all of its conversations and their findings. */
export interface ReportScope {
  requests: RequestFacts[];
  conversations: ConversationFacts[];
  findings: DescribedFinding[];
}

export type ReportLists = Pick<Report, "requests" | "conversations" | "findings" | "situations">;

/** Builds the report's lists, with secrets masked. Conversations and findings keep the order that they have in `scope`. */
export function buildReportLists(examination: Examination, scope: ReportScope, options: ListOptions): ReportLists {
  const { placements, blocks, allow = [] } = options;
  const mask = examination.mask();
  const firstPlacements = new Map(placements.toReversed().map((placement) => [placement.key, placement]));
  const conversationIds = new Map(scope.conversations.map(({ index, id }) => [index, id]));

  /** A call with several records is listed under the placed record that is nearest to the API. */
  function getListedKey({ logged, otherRecords }: RequestFacts): string {
    return ([logged, ...otherRecords].find(({ key }) => firstPlacements.has(key)) ?? logged).key;
  }

  function findPlace(requestIndex: number): Place {
    const request = scope.requests[requestIndex];
    if (!request) throw new RangeError(`The report's scope has no request ${requestIndex}.`);
    return firstPlacements.get(getListedKey(request)) ?? request.logged.place;
  }

  function referTo(requestIndex: number): RequestReference {
    const { file, index } = findPlace(requestIndex);
    return { file, index };
  }

  function reportRequest(request: RequestFacts, { file, index }: Placement): ReportedRequest {
    const { kind, turn, model, effort } = request;
    const conversation = conversationIds.get(request.conversationIndex) ?? "";
    const link = request.parent;
    const parent = link && Object.assign(referTo(link.index), { reason: link.reason, inferred: link.inferred });
    const reported: ReportedRequest = { file, index, conversation, kind, turn, model, effort, parent };
    if (blocks) reported.blocks = listSentBlocks(examination, request.index);
    return reported;
  }

  function reportFinding(described: DescribedFinding): ReportedFinding {
    const { view, shape } = described;
    const { conversationIndex, firstRequestIndex, title, lacks, isClientEdit, recipeTopics, ...fields } = view;
    const framework = chooseFramework(options.framework, view) ?? null;
    const finding = mask.answer({
      ...fields,
      ...checkAllowed(examination, described, allow),
      conversation: conversationIds.get(conversationIndex) ?? "",
      firstRequest: referTo(firstRequestIndex),
      logLine: findPlace(firstRequestIndex).line,
      ...(shape && { shape }),
      framework,
      recipes: framework ? findRecipes(view, framework) : [],
    });
    // A diff is masked before it is cut. Masking its lines again could make them differ from the terminal's.
    return { ...finding, ...reportDetails(view, inspectFinding(examination, described), mask) };
  }

  const requestsByKey = new Map(scope.requests.map((request) => [getListedKey(request), request]));
  const lists = mask.answer({
    requests: placements.flatMap((placement) => {
      const request = requestsByKey.get(placement.key);
      return request ? reportRequest(request, placement) : [];
    }),
    conversations: scope.conversations.map(({ id, status, turns }) => ({ id, status, turns })),
    situations: listSituations(examination, pluck(scope.conversations, "index")),
  });
  return { ...lists, findings: scope.findings.map(reportFinding) };
}

/** What a report says about the log as a whole. None of it is masked yet. */
interface ReportTotals {
  health: Health;
  gate: GateVerdict;
  /** The record on which each call was judged. */
  records: MarkedRequest[];
  target: string | null;
  problems: Problem[];
  cost: Omit<CostFigures, "formulas">;
  accountSigns: AccountSigns;
  tally: Tally;
}

/** The frameworks that `--framework` could show a recipe for, if the finding has no framework yet. */
export function listUnshownFrameworks(finding: ReportedFinding): Framework[] {
  if (finding.framework !== null) return [];
  return listFrameworksWithRecipe({ recipeTopics: findRecipeTopics(finding), language: finding.language });
}

function listFrameworksWithRecipes(findings: ReportedFinding[]): Framework[] {
  const byKind = new Map(
    findings.map((finding) => [
      [finding.cause, finding.kind, finding.severity, finding.madeBy, finding.framework, finding.language].join(),
      finding,
    ]),
  );
  const unshown = new Set([...byKind.values()].flatMap(listUnshownFrameworks));
  return FRAMEWORK_IDS.filter((id) => unshown.has(id));
}

const NOTHING_CHECKED: Report["gate"] = { passed: false, message: "Failed: there is no request to check." };

/** The only place where the report's top level is put together. */
export function assembleReport(lists: ReportLists, totals: ReportTotals, mask: SecretMask): Report {
  const { health, gate, records, target, problems, accountSigns, tally } = totals;
  const { cache, ...cost } = totals.cost;
  const { status, doubts } = health;
  const isHarmless = status === "healthy" || status === "unknown" || status === "untested";
  const synthetic = isSyntheticLog(tally);
  return {
    version: 1,
    untrusted: UNTRUSTED,
    status,
    gate: tally.requests === 0 ? NOTHING_CHECKED : { passed: gate.passed, message: gate.sentence },
    headline: isHarmless ? writeHarmlessHeadline(tally, { status, target, findings: lists.findings, cost: totals.cost }) : [],
    synthetic,
    ...mask.answer({ doubts, target, problems }),
    cannotProve: listLogLimitations(records),
    requests: lists.requests,
    conversations: lists.conversations,
    findings: lists.findings,
    frameworksWithRecipes: listFrameworksWithRecipes(lists.findings),
    ...mask.answer({ cost, cache, account: explainAccount(accountSigns, synthetic) }),
    situations: lists.situations,
  };
}

/** Returns the indexes of the conversations that have a record among `placements`, in ascending order. */
function findPlacedConversations(requests: RequestFacts[], placements: Placement[]): number[] {
  const placedKeys = new Set(pluck(placements, "key"));
  const placed = requests.filter(({ logged, otherRecords }) => [logged, ...otherRecords].some(({ key }) => placedKeys.has(key)));
  return [...new Set(pluck(placed, "conversationIndex"))].sort((a, b) => a - b);
}

/**
 * Builds the report for the placed requests. On the server those are one import's requests, which can be a small part of the
 * examined sessions. The status, findings and cost cover the whole of each conversation that has a placed request.
 */
export function buildReport(examination: Examination, options: Omit<ListOptions, "allow"> & { problems: Problem[] }): Report {
  const requests = listRequests(examination);
  const conversationIndexes = findPlacedConversations(requests, options.placements);
  const scope: ReportScope = {
    requests,
    conversations: listConversations(examination, conversationIndexes),
    findings: describeFindings(examination, conversationIndexes),
  };
  const { formulas, ...cost } = priceConversations(examination, conversationIndexes);
  const lists = buildReportLists(examination, scope, options);
  const health = assessHealth(examination, conversationIndexes);
  const totals: ReportTotals = {
    health,
    gate: decideGate(lists.findings, health.status, DEFAULT_GATE),
    records: listJudgedRecords(examination),
    target: examination.target,
    problems: options.problems,
    cost,
    accountSigns: findAccountSigns(examination),
    tally: tallyLog(examination),
  };
  return omitRepeats(assembleReport(lists, totals, examination.mask()));
}
