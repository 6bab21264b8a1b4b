import type { Details } from "@/lib/analysis/blame/findings";
import { defineCause } from "../rule";

export default defineCause<Details["account_mismatch"]>({
  title: "Thinking was sent from another account",
  severity: "loss",
  arisesIn: "api",
  cacheLoss: "from_edit",
  blocksLostBy: "api",
  retestNeeds: ["tied_model", "reports"],
  recipes: {},
  say: ({ detail }) => `Thinking was sent ${detail.owner === "end_user" ? "for another end user" : "from another organisation"}`,
  fix: {
    advice:
      "Keep a conversation on one organisation and one end user. Look for a pool of API keys, or a failover, that spreads its requests over several accounts.",
  },
});
