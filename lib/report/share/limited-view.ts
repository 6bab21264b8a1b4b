import { pick } from "@/lib/base/maps";
import { counted, excerpt } from "@/lib/base/words";
import { CACHE_MISS_REASONS, CHARGES, COST_TOTALS, type CostFigures } from "@/lib/cost/figures";
import type { ModelTable } from "@/lib/model/models";
import type { FindingView, Fix } from "@/lib/protocol/results";
import type { RequestColumn, SessionView } from "@/lib/protocol/session-view";
import type { LimitedLevel } from "@/lib/protocol/share-levels";
import { harmHeadline } from "../headline";
import { isQuoted, limitedPath, MAX_LABEL } from "./limited-detail";

/** Every field is named, so that a field added later is left out until it is listed here. */

type ModelMask = (id: string | null) => string | null;

/** An id that the model table lacks is log text, such as a customer's deployment name. Each gets a number in its place. */
function modelMask(models: ModelTable): ModelMask {
  const unlisted = new Map<string, string>();
  return (id) => {
    if (id === null || models.rules.has(id) || /^claude-[23](-\d)?(-opus|-sonnet|-haiku)?$/.test(id)) return id;
    if (!unlisted.has(id)) unlisted.set(id, `unlisted model ${unlisted.size + 1}`);
    return unlisted.get(id) ?? null;
  };
}

function limitedColumn(request: RequestColumn, mask: ModelMask): RequestColumn {
  return {
    ...pick(request, "anchor", "conversationIndex", "kind", "turn", "parentIndex", "startedAt", "effort", "httpStatus"),
    ...pick(request, "marks", "hidden", "loss", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "rewrittenTokens"),
    model: mask(request.model),
  };
}

function limitedCost(cost: CostFigures, mask: ModelMask): CostFigures {
  return {
    ...pick(cost, ...COST_TOTALS, "baselineOutputTokens", "lossTurns", "whatIf", "formulas"),
    rewrites: cost.rewrites.map((row) => ({
      ...pick(row, "reason", "label", "advice", "turns", "tokens", "usd"),
      apiReasons: [...new Set(row.apiReasons.map((word) => (CACHE_MISS_REASONS.includes(word) ? word : "(not shown)")))],
    })),
    byEffort: cost.byEffort.map((row) => ({
      ...pick(row, "effort", "turns", "outputTokens", "extraOutputTokens", "extraOutputTokensIfEnforced", "extraOutputUsd"),
      model: mask(row.model),
    })),
    comparison: cost.comparison.map((row) => ({
      ...pick(row, "effort", "measure", "withLoss", "withoutLoss", "difference"),
      model: mask(row.model),
    })),
  };
}

/** A message is its label and then our own words. One that does not start so is left out, as its rest is not known to be ours. */
function relabelled(message: string, own: string, shown: string): string {
  return message.startsWith(own) ? shown + message.slice(own.length) : `${shown}.`;
}

/** A snippet can quote a whole prompt or tool, and a cut one is no fix. */
export function limitedFix(fix: Fix | null): Fix | null {
  return fix && { ...pick(fix, "advice", "betaHeaders", "rescue", "rollout"), snippet: null };
}

function limitedFinding(finding: FindingView, quoted: boolean): FindingView {
  const label = quoted ? excerpt(finding.label, MAX_LABEL) : finding.plainLabel;
  return {
    ...pick(finding, "cause", "severity", "conversationIndex", "firstRequestIndex", "occurrences", "blocksLost"),
    ...pick(finding, "kind", "stuck", "title", "plainLabel", "madeBy", "framework", "lacks", ...CHARGES),
    path: (finding.path && limitedPath(finding.path, quoted)) || null,
    label,
    message: relabelled(finding.message, finding.label, label),
    fix: limitedFix(finding.fix),
  };
}

export function limitedView(view: SessionView, level: LimitedLevel, models: ModelTable): SessionView {
  const mask = modelMask(models);
  const quoted = view.findings.map(({ cause }) => isQuoted(cause, level));
  const turns = view.conversations.reduce((sum, conversation) => sum + conversation.turns, 0);
  const findings = view.findings.map((finding, index) => limitedFinding(finding, quoted[index] === true));
  const conversations = view.conversations.map((conversation, index) => ({
    ...pick(conversation, "status", "turns", "requests", "whyNoRepair"),
    title: `Conversation ${index + 1}`,
  }));
  return {
    ...pick(view, "status", "synthetic", "cannotProve", "checks", "targets"),
    doubts: view.doubts.map((doubt) => pick(doubt, "reason", "message")),
    title: `A session of ${counted(turns, "turn")}`,
    headline:
      harmHeadline(
        { findings, conversations, cost: view.cost, target: view.target, synthetic: view.synthetic },
        { titled: false },
      ) ?? view.headline,
    requests: view.requests.map((request) => limitedColumn(request, mask)),
    target: mask(view.target),
    conversations,
    blocks: view.blocks.map((block) => ({
      ...pick(block, "conversationIndex", "producerIndex", "inferred", "redacted", "editIndexes"),
      runs: block.runs.map((run) => pick(run, "from", "to", "fate", "verdict", "reported", "disagrees")),
    })),
    edits: view.edits.map((edit) => ({
      ...pick(edit, "requestIndex", "findingIndex", "part", "harmless"),
      path: limitedPath(edit.path, quoted[edit.findingIndex] === true),
    })),
    findings,
    cost: limitedCost(view.cost, mask),
    agreement: pick(view.agreement, "agreed", "disagreed", "predicted", "reported"),
    account: pick(view.account, "enforcement", "explanation"),
    situations: view.situations.map((situation) => pick(situation, "id", "label", "covered")),
  };
}
