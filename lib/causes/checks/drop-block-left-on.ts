import type { Finding } from "@/lib/analysis/blame/findings";
import { defineCheck } from "../rule";

/** How many different findings make it a habit. One edit that repeats counts once, since it has a finding of its own. */
const MIN_FINDINGS = 3;

export default defineCheck({
  title: "drop_block is hiding several different edits",
  checkName: "Use of drop_block",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const hidden = new Set<Finding>();
    return ({ exchange, loss }) => {
      if (exchange.mismatchBehavior !== "drop_block") return null;
      const newlyHidden = [...loss.paid].find((finding) => finding.severity === "break" && !hidden.has(finding));
      if (!newlyHidden) return null;
      hidden.add(newlyHidden);
      return hidden.size === MIN_FINDINGS && { path: "thinking.block_binding.prefix_mismatch_behavior" };
    };
  },
  fix: { advice: "Test with prefix_mismatch_behavior set to error, so that the next edit shows before it ships." },
});
