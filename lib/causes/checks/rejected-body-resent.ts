import { defineCheck } from "../rule";

export default defineCheck({
  title: "A rejected body was sent again",
  severity: "lint",
  detect({ exchange: { logged }, repeats }) {
    if (!repeats?.error || repeats.error.kind === "other" || repeats.logged.response?.status !== 400) return null;
    const sameBody = (["params", "system", "tools", "messages"] as const).every((part) => repeats.logged[part] === logged[part]);
    return sameBody && repeats.logged.betas?.join() === logged.betas?.join() && { path: null };
  },
  effect: "It fails the same way every time.",
  fix: { advice: "Do not retry this 400 unchanged. Mend what the API refused first." },
});
