import { remindEachTurn } from "../fixes";
import { defineCheck } from "../rule";
import { streakOf } from "../streak";

/** Fewer is chance, not a habit. */
const TURNS = 12;

export default defineCheck({
  title: "A long run of one tool call a turn",
  severity: "lint",
  follow: () => streakOf(TURNS, (reply) => reply.filter(({ type }) => type === "tool_use").length === 1, null),
  say: () => `${TURNS} turns in a row made one tool call each`,
  fix: remindEachTurn(
    "If these calls are independent, ask for them in one turn.",
    "each user message",
    "Make all tool calls that do not depend on each other in this one turn.",
  ),
});
