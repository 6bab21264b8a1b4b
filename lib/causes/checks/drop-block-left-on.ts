import type { Finding } from "@/lib/analysis/blame/findings";
import { defineCheck } from "../rule";

/** Fewer is chance, not a habit. One edit that keeps happening is no matter for this check: its own finding says so. */
const CAUSES = 3;

export default defineCheck({
  title: "drop_block hides one new edit after another",
  checkName: "Use of drop_block",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const hidden = new Set<Finding>();
    return ({ exchange, loss }) => {
      const fresh =
        exchange.mismatchBehavior === "drop_block" &&
        [...loss.paid].find((finding) => finding.severity === "break" && !hidden.has(finding));
      return fresh && hidden.add(fresh).size === CAUSES && { path: "thinking.block_binding.prefix_mismatch_behavior" };
    };
  },
  fix: { advice: "Test with prefix_mismatch_behavior set to error, so that the next edit shows before it ships." },
});
