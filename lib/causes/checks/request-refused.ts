import { defineCheck } from "../rule";

export default defineCheck({
  title: "The API refused how thinking was sent",
  severity: "lint",
  detect: ({ exchange: { error } }) => error?.kind === "thinking_modified" && { path: error.path },
  fix: { advice: "Send the latest assistant message back exactly as it was returned." },
});
