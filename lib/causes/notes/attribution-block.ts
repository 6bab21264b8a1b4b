import { countRewrittenTokens } from "@/lib/model/usage";
import { defineCheck } from "../rule";

/** Claude Code starts `system` with a block of billing attribution, whose text can differ between requests. */
export default defineCheck({
  title: "The attribution block in the system prompt changed",
  checkName: "Attribution block",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect({ exchange: { platform, system, usage }, link, edits }) {
    if (!link || platform === "anthropic" || link.parent.system.attribution === system.attribution) return null;
    // If the platform is unknown, a cache miss with no edit is the evidence that the block reached the model.
    const passedOn = platform !== "unknown" || (edits.length === 0 && countRewrittenTokens(link.parent.usage, usage) > 0);
    return passedOn && { path: "system.0" };
  },
  effect:
    "Anthropic's own endpoint removes that block. If a gateway or cloud platform leaves it in, each change loses the prompt cache after it.",
  fix: {
    advice:
      "Have the gateway remove the block, or the client leave it out: in Claude Code, set CLAUDE_CODE_ATTRIBUTION_HEADER=0.",
  },
});
