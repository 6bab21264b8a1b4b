import { getTroubles, type JudgedBlock, listJudgedTurns } from "@/lib/analysis/judge/judgement";
import { defineCheck } from "../rule";

export default defineCheck<{ reused: boolean }>({
  title: "The signatures are duplicated or empty",
  checkName: "Usable signatures",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    let isReported = false;
    return ({ judgement }) => {
      const turns = isReported || !getTroubles(judgement).has("signatureProblem") ? [] : listJudgedTurns(judgement, "troubled");
      const block: JudgedBlock | undefined = turns
        .flatMap(({ blocks }) => blocks)
        .find(({ signatureProblem }) => signatureProblem === "reused" || signatureProblem === "unsigned");
      isReported ||= block !== undefined;
      return block && { path: block.placed.path, reused: block.signatureProblem === "reused" };
    };
  },
  say: ({ detail }) =>
    detail.reused ? "Different thinking blocks have the same signature" : "This model leaves its signatures empty",
  effect: ({ detail }) =>
    detail.reused
      ? "A test stub does that, and the API never does, so these blocks cannot be judged."
      : "The model is not Claude and accepts such blocks, so nothing is broken. Claude would refuse them.",
  fix: ({ detail }) => ({
    advice: detail.reused
      ? "Have the stub give each block a signature of its own."
      : "Leave this model's thinking out when a conversation moves to Claude.",
  }),
});
