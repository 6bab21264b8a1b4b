import type { Exchange } from "@/lib/analysis/read/exchange";
import type { Content } from "@/lib/analysis/read/message";
import { BETAS } from "@/lib/model/betas";
import { asObject } from "@/lib/model/json";
import { snippet } from "../fixes";
import { defineCheck } from "../rule";
import { streakOf } from "../streak";

/** Fewer is chance, not a habit. */
const TURNS = 5;

function isSilentCall(reply: Content[], { params }: Exchange): boolean {
  const types = reply.map(({ type }) => type);
  return types.includes("tool_use") && !types.includes("text") && (asObject(params.thinking).display ?? "omitted") === "omitted";
}

export default defineCheck({
  title: "Progress text is empty",
  severity: "lint",
  follow: () => streakOf(TURNS, isSilentCall, "thinking.display"),
  say: () => `${TURNS} tool turns in a row showed no progress text`,
  fix: {
    advice: "If people watch the agent work, ask for progress text, which arrives in thinking blocks.",
    snippet: snippet("In the request", { thinking: { type: "adaptive", display: "updates" } }),
    betaHeaders: [BETAS.displayUpdates],
  },
});
