import type { Exchange } from "@/lib/analysis/read/exchange";
import { traitsOf } from "@/lib/analysis/read/message-traits";
import { BETAS } from "@/lib/model/betas";
import { asArray, asObject, asString, isObject } from "@/lib/model/json";
import { defineCheck } from "../rule";

/** What Claude Code sends for a per-message effort. */
const PER_TURN_CONTROL = "per-turn-control-2026-07-01";

const undated = (header: string): string => header.replace(/-\d{4}-\d\d-\d\d$/, "");

/** For each feature, where the request uses it and the headers of which any opens it. */
function needsOf({ params, history }: Exchange): [string | false | undefined, ...string[]][] {
  const traits = traitsOf(history);
  const edits = asArray(asObject(params.context_management).edits).map((edit) => asString(asObject(edit).type) ?? "");
  return [
    [traits.turnScoped, BETAS.clearAt],
    [traits.perMessageEffort, BETAS.perMessageEffort, PER_TURN_CONTROL],
    [traits.inlineTool, BETAS.inlineTools],
    [traits.toolChange, BETAS.toolChanges, BETAS.inlineTools],
    [isObject(params.compaction) ? "compaction" : traits.signedCompaction, BETAS.onDemandCompaction],
    [edits.some((type) => type.startsWith("compact_")) && "context_management", BETAS.thresholdCompaction],
    [edits.some((type) => type.startsWith("clear_")) && "context_management", BETAS.contextEditing],
    [Boolean(params.fallbacks) && "fallbacks", BETAS.fallback],
    [asObject(params.thinking).display === "updates" && "thinking.display", BETAS.displayUpdates],
    [isObject(params.thread) && "thread", BETAS.threads],
  ];
}

export default defineCheck<{ header: string }>({
  title: "A feature without its beta header",
  severity: "lint",
  detect({ exchange }) {
    if (exchange.logged.betas === null) return null;
    // A header of any date will do, as later ones appear.
    const sent = new Set(exchange.logged.betas.map(undated));
    const [path, header] =
      needsOf(exchange).find(([used, ...names]) => used && !names.some((name) => sent.has(undated(name)))) ?? [];
    return path && header && { path, header };
  },
  say: ({ detail }) => `A feature was sent without its beta header ${detail.header}`,
  fix: ({ detail }) => ({ advice: "Add the header to anthropic-beta.", betaHeaders: [detail.header] }),
});
