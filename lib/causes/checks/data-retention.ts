import { defineCheck } from "../rule";

export default defineCheck({
  title: "The model needs 30-day data retention",
  checkName: "Data retention",
  severity: "lint",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: [],
  refusal: /data retention/i,
  detect: (_, { refused }) => refused && { path: null },
  fix: {
    advice:
      "This model is not offered under zero data retention. Turn on 30-day retention for the workspace, or use another model.",
  },
});
