import { excerpt } from "@/lib/model/words";
import { defineCheck } from "../rule";

export default defineCheck({
  title: "The API refused how thinking or the history was sent",
  severity: "break",
  refusal: /(?:)/,
  detect({ exchange: { error }, hypothetical }, { refused }) {
    // A setting that the logged model refused says nothing of a target.
    const counts = error?.kind !== "other" && !(hypothetical && error?.kind === "thinking_setting");
    return refused && counts && { path: error?.path ?? null };
  },
  say: ({ exchange: { error } }) => error && `The log shows no edit behind this error: "${excerpt(error.message, 200)}"`,
  fix: ({ exchange: { error } }) => ({ advice: `${error?.meaning} ${error?.remedy}` }),
});
