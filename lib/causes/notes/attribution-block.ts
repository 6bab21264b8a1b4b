import { rewrittenTokens } from "@/lib/model/usage";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "An attribution block that varies",
  checkName: "Attribution block",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect({ exchange: { platform, system, usage }, link, edits }) {
    if (!link || platform === "anthropic" || link.parent.system.attribution === system.attribution) return null;
    // Where the log names no host, a cache that was lost without an edit shows that the block got through.
    const passedOn = platform !== "unknown" || (edits.length === 0 && rewrittenTokens(link.parent.usage, usage) > 0);
    return passedOn && { path: "system.0" };
  },
  effect:
    "Anthropic's own endpoint removes that block. Where a gateway or cloud leaves it in, each change loses the cache after it.",
  fix: {
    advice:
      "Have the gateway remove the block, or the client leave it out: in Claude Code, set CLAUDE_CODE_ATTRIBUTION_HEADER=0.",
  },
});
