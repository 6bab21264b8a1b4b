import { defineCheck } from "../rule";

/** Fewer is chance, not a habit. */
const TURNS = 3;

export default defineCheck({
  title: "drop_block hides an edit that keeps happening",
  severity: "lint",
  follow() {
    let hidden = 0;
    const path = "thinking.block_binding.prefix_mismatch_behavior";
    return ({ exchange, loss }) => exchange.mismatchBehavior === "drop_block" && loss.broke && ++hidden >= TURNS && { path };
  },
  fix: { advice: "Fix the edit, then test with prefix_mismatch_behavior set to error, so that the next one shows." },
});
