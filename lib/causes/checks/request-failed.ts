import { toExcerpt } from "@/lib/base/words";
import { defineCheck } from "../rule";

/** The catch-all for a 400 that no earlier check in the registry explains, which is why `refusal` matches any text. */
export default defineCheck({
  title: "The API answered with a 400 for another reason",
  checkName: "Other 400 errors",
  severity: "lint",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: [],
  refusal: /(?:)/,
  detect: (_, { refused }) => refused && { path: null, tolerated: true },
  say({ exchange: { error }, details }) {
    const requests = details.length === 1 ? "a request" : `${details.length} requests`;
    const reason = error?.message ? `: "${toExcerpt(error.message, 200)}"` : "";
    return `The API answered ${requests} with a 400${reason}`;
  },
  effect({ exchange: { error } }) {
    if (!error?.message) return "The log does not have the error's text.";
    return error.unrelated ? "That error has nothing to do with thinking or the history." : "No finding explains that error.";
  },
  fix: null,
});
