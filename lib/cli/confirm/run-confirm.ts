import {
  assessHealth,
  LogParts,
  listConversations,
  listPredictedBreaks,
  type PredictedBreak,
  type SecretMask,
} from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import { MAX_PROBLEMS_SHOWN } from "@/lib/report/brief-report";
import { CallLocator } from "../check/call-locator";
import { createNothingReadableError, formatProblemLine, readPaths } from "../shared/read-paths";
import { toSafeJson, toSafeLine } from "../shared/terminal";
import { decideOverallOutcome, describeBreak, type OverallOutcome, sendRequests, toRequestPlace } from "./confirmation";
import { type Plan, planRequests } from "./plan";
import { formatPlan, formatResult, type ShownPlan, summarise } from "./text-report";
import { readApiKey, Upstream } from "./upstream";

export interface ConfirmOptions {
  upstream: string;
  dryRun?: boolean;
  json?: boolean;
  conversation?: string;
  limit: number;
  timeout: number;
}

/** A script may ignore a break on 1 and act on it on 0, so an open question is neither. */
const EXIT_STATUSES: Record<OverallOutcome, number> = { agrees: 0, disagrees: 1, unsettled: 2, nothing_predicted: 0, planned: 0 };

interface Predictions {
  breaks: PredictedBreak[];
  /** The log has a doubt, or a break of any sort. Then having nothing to ask about settles nothing. */
  mayBeBroken: boolean;
  mask: SecretMask;
}

async function findBreaks(log: ImportedLog, conversationId?: string): Promise<Predictions> {
  const parts = new LogParts(log, { models: await loadModelsFromEnv(), limits: readLimitsFromEnv() });
  const isWanted = (id: string): boolean => conversationId === undefined || id === conversationId;
  const readings = parts.readEach({ target: null }, (examination) => ({
    health: assessHealth(examination),
    hasWanted: listConversations(examination).some(({ id }) => isWanted(id)),
    breaks: listPredictedBreaks(examination).filter(({ conversation }) => isWanted(conversation)),
  }));
  if (!readings.some(({ hasWanted }) => hasWanted))
    throw new Error(`the log has no conversation ${toSafeLine(conversationId ?? "")}. check --json lists their ids.`);
  const mayBeBroken =
    log.gaps.length > 0 || readings.some(({ health }) => health.status === "broken" || health.doubts.length > 0);
  return { mayBeBroken, breaks: readings.flatMap(({ breaks }) => breaks), mask: parts.getMask({ target: null }) };
}

function describePlan({ requests }: Plan, upstream: Upstream, limit: number): ShownPlan {
  const shown = requests.map((request) => ({
    ...toRequestPlace(request),
    model: String(request.refusal.settings.model),
    bytes: request.body.length,
    betas: request.headers["anthropic-beta"],
  }));
  return { url: upstream.shownUrl, proxy: upstream.shownProxy, limit, requests: shown };
}

/** The plan goes to standard error before anything is sent, and the result to standard output. */
export async function runConfirm(paths: string[], options: ConfirmOptions): Promise<void> {
  const { dryRun = false, json, limit, timeout } = options;
  const upstream = new Upstream(options.upstream, process.env);
  const apiKey = dryRun ? null : readApiKey(process.env);
  const log = await readPaths(paths);
  if (log.requests.length === 0) throw createNothingReadableError(log);
  const { breaks: predicted, mayBeBroken, mask } = await findBreaks(log, options.conversation);
  const problems = mask.answer(log.problems);
  for (const problem of problems.slice(0, MAX_PROBLEMS_SHOWN)) console.error(`Skipped ${formatProblemLine(problem)}`);

  const plan = planRequests(predicted, log.content, { limit, isUpstreamLocal: upstream.isLocal });
  const shownPlan = mask.answer(describePlan(plan, upstream, limit));
  const locator = new CallLocator(log.placements);
  const announce = dryRun && !json ? console.log : console.error;
  announce(`${formatPlan(shownPlan, locator, dryRun)}\n`);

  const attempts = apiKey === null ? null : await sendRequests(plan, (request) => upstream.countTokens(request, apiKey, timeout));
  const breaks = mask.answer(plan.edits.map((edit) => describeBreak(edit, { attempts, upstreamHost: upstream.host, mask })));
  const outcome = decideOverallOutcome(breaks);
  const summary = summarise(outcome, breaks);
  const result = { version: 1, outcome, summary, plan: shownPlan, sent: attempts?.size ?? 0, breaks, problems };
  console.log(json ? toSafeJson(JSON.stringify(result)) : formatResult(breaks, summary, locator));
  process.exitCode = EXIT_STATUSES[outcome === "nothing_predicted" && mayBeBroken ? "unsettled" : outcome];
}
