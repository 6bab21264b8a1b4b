import { defineCheck } from "../rule";

export default defineCheck({
  title: "An attribution block that varies",
  severity: "note",
  detect({ exchange: { platform, system }, link }) {
    const otherHost = platform !== "anthropic" && platform !== "unknown";
    return otherHost && link && link.parent.system.attribution !== system.attribution && { path: "system.0" };
  },
  effect: "Anthropic's own endpoint removes that block; this host may not.",
  fix: { advice: "Have the gateway remove the block, or the client leave it out." },
});
