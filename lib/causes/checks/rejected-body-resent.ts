import { sendsSameAs } from "@/lib/analysis/link/repeats";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "A rejected request was sent again unchanged",
  checkName: "Retries after a 400",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  detect({ exchange, repeats }) {
    if (!repeats?.error || repeats.error.kind === "other" || repeats.logged.response?.status !== 400) return null;
    return sendsSameAs(exchange, repeats) && { path: null };
  },
  effect: "The same request fails the same way every time.",
  fix: { advice: "Do not retry this 400 unchanged. First fix what the API refused." },
});
