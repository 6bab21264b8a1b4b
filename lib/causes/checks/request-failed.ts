import { excerpt } from "@/lib/base/words";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "A 400 for another reason",
  checkName: "Other 400 errors",
  severity: "lint",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: [],
  refusal: /(?:)/,
  detect: (_, { refused }) => refused && { path: null, tolerated: true },
  say: ({ exchange: { error }, details }) =>
    `The API answered ${details.length === 1 ? "a request" : `${details.length} requests`} with a 400${error?.message ? `: "${excerpt(error.message, 200)}"` : ""}`,
  effect: ({ exchange: { error } }) =>
    !error?.message
      ? "The log does not have its reason."
      : error.unrelated
        ? "That is no fault of its thinking or history."
        : "No finding explains it.",
  fix: null,
});
