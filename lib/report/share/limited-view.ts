import { pick } from "@/lib/base/maps";
import { formatCount, toExcerpt } from "@/lib/base/words";
import { CHARGES, COST_TOTALS, type CostFigures } from "@/lib/cost/figures";
import type { ModelTable } from "@/lib/model/models";
import type { FindingView, Fix } from "@/lib/protocol/results";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { writeHarmHeadline } from "../headline";
import { canQuote, limitMissReason, limitPath, MAX_LABEL } from "./limited-detail";

/**
 * Limits a session's view to a share level. Each object is rebuilt from an allow-list of its fields, so a field that is added to
 * the view later stays private until it is listed here.
 */

type ModelMask = (id: string | null) => string | null;

/** A model id that is not in the model table is log text, such as a customer's deployment name. It becomes "unlisted model 1". */
function createModelMask(models: ModelTable): ModelMask {
  const unlisted = new Map<string, string>();
  return (id) => {
    if (id === null || models.rules.has(id) || /^claude-[23](-\d)?(-opus|-sonnet|-haiku)?$/.test(id)) return id;
    if (!unlisted.has(id)) unlisted.set(id, `unlisted model ${unlisted.size + 1}`);
    return unlisted.get(id) ?? null;
  };
}

function limitColumn(request: RequestColumn, maskModel: ModelMask): RequestColumn {
  return {
    ...pick(request, "anchor", "otherAnchors", "conversationIndex", "kind", "turn", "parentIndex", "startedAt"),
    ...pick(request, "effort", "httpStatus"),
    ...pick(request, "marks", "hidden", "loss", "outputTokens", "cacheReadTokens", "cacheWriteTokens"),
    ...pick(request, "uncachedTokens", "rewrittenTokens", "missedWriteTokens", "cacheNote"),
    model: maskModel(request.model),
  };
}

function limitCost(cost: CostFigures, maskModel: ModelMask): CostFigures {
  return {
    ...pick(cost, ...COST_TOTALS, "baselineOutputTokens", "lossTurns", "whatIf", "formulas"),
    rewrites: cost.rewrites.map((row) => ({
      ...pick(row, "reason", "label", "hasFinding", "advice", "turns", "tokens", "estimated", "usd"),
      apiReasons: [...new Set(row.apiReasons.map(limitMissReason))],
    })),
    cache: {
      ...pick(cost.cache, "reads", "tokens", "policies", "advice", "missed"),
      apiReasons: cost.cache.apiReasons.map(({ reason, requests }) => ({ reason: limitMissReason(reason), requests })),
    },
    byEffort: cost.byEffort.map((row) => ({
      ...pick(row, "effort", "turns", "outputTokens", "extraOutputTokens", "extraOutputTokensIfEnforced", "extraOutputUsd"),
      model: maskModel(row.model),
    })),
    comparison: cost.comparison.map((row) => ({
      ...pick(row, "effort", "measure", "withLoss", "withoutLoss", "difference"),
      model: maskModel(row.model),
    })),
  };
}

/**
 * A finding's message is its label, which can quote the log, followed by text that cannot. Swaps the label for a safe one.
 * If the message does not start with the label, its rest is not known to be safe, and is left out.
 */
export function replaceLabel(message: string, label: string, safeLabel: string): string {
  return message.startsWith(label) ? safeLabel + message.slice(label.length) : `${safeLabel}.`;
}

/** Leaves out the steps and the snippet. They can quote a whole prompt or tool, and a shortened snippet would be a wrong fix. */
export function limitFix(fix: Fix | null): Fix | null {
  return fix && { ...pick(fix, "advice", "betaHeaders", "rescue", "rollout"), snippet: null };
}

/**
 * `structure` shows no part of a lead. Its file was found by the log's words and is often named after them, as in
 * `tools/issue_refund.ts`. And `test` searches the current folder unasked, so its user never chose to share paths.
 */
function limitLeads({ sources, testName }: FindingView, level: LimitedLevel): Partial<FindingView> {
  if (!sources) return {};
  if (level === "structure") return sources.length > 0 ? { withheldSources: sources.length } : { sources: [] };
  return { sources: sources.map((lead) => pick(lead, "file", "line", "reason", "code", "guess", "dependency")), testName };
}

function limitFinding(finding: FindingView, level: LimitedLevel): FindingView {
  const quoted = canQuote(finding.cause, level);
  const label = quoted ? toExcerpt(finding.label, MAX_LABEL) : finding.plainLabel;
  return {
    ...pick(finding, "cause", "severity", "conversationIndex", "firstRequestIndex", "occurrences", "blocksLost"),
    ...pick(finding, "kind", "stuck", "title", "plainLabel", "madeBy", ...CHARGES),
    ...pick(finding, "framework", "language", "lacks", "isClientEdit", "recipeTopics"),
    path: (finding.path && limitPath(finding.path, quoted)) || null,
    label,
    message: replaceLabel(finding.message, finding.label, label),
    fix: limitFix(finding.fix),
    ...limitLeads(finding, level),
  };
}

export function limitView(view: SessionView, level: LimitedLevel, models: ModelTable): SessionView {
  const maskModel = createModelMask(models);
  const quoted = view.findings.map(({ cause }) => canQuote(cause, level));
  const turns = view.conversations.reduce((sum, conversation) => sum + conversation.turns, 0);
  const findings = view.findings.map((finding) => limitFinding(finding, level));
  const conversations = view.conversations.map((conversation, index) => ({
    ...pick(conversation, "status", "turns", "requests", "whyNoRepair"),
    title: `Conversation ${index + 1}`,
  }));
  const { cost, target, synthetic } = view;
  const harmHeadline = writeHarmHeadline({ findings, conversations, cost, target, synthetic }, { quoteTitles: false });
  return {
    ...pick(view, "status", "synthetic", "cannotProve", "checks", "targets"),
    doubts: view.doubts.map((doubt) => pick(doubt, "reason", "message")),
    title: `A session of ${formatCount(turns, "turn")}`,
    // A headline without a harmful finding quotes nothing from the log.
    headline: harmHeadline ?? view.headline,
    requests: view.requests.map((request) => limitColumn(request, maskModel)),
    target: maskModel(view.target),
    conversations,
    blocks: view.blocks.map((block) => ({
      ...pick(block, "conversationIndex", "producerIndex", "inferred", "redacted", "editIndexes"),
      runs: block.runs.map((run) => pick(run, "from", "to", "fate", "verdict", "reported", "disagrees")),
    })),
    edits: view.edits.map((edit) => ({
      ...pick(edit, "requestIndex", "findingIndex", "part", "harmless"),
      path: limitPath(edit.path, quoted[edit.findingIndex] === true),
    })),
    findings,
    cost: limitCost(view.cost, maskModel),
    agreement: pick(view.agreement, "agreed", "disagreed", "predicted", "reported"),
    account: pick(view.account, "enforcement", "explanation"),
    situations: view.situations.map((situation) => pick(situation, "id", "label", "covered")),
  };
}
