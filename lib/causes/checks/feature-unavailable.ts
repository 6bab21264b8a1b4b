import { wasConverse } from "@/lib/log/format-traits";
import { ALL_FEATURES, FEATURES, type Feature, findObstacleIgnoringThread } from "../features";
import { defineRefusalCheck } from "../refusal-check";

/** `fallback_not_allowed` checks the two fallback features. */
const CHECKED = ALL_FEATURES.filter((feature) => feature !== FEATURES.defaultFallback && feature !== FEATURES.namedFallbacks);

/** The advice for each feature. The features that are not listed are all forms of system-role message. */
const ALTERNATIVES = new Map<Feature, string>([
  [FEATURES.perMessageEffort, "Set the effort at the top level of the request, once for the conversation."],
  [
    FEATURES.inlineTools,
    "Where the model takes tool changes, add the tool to `tools` with `defer_loading` and offer it by name.",
  ],
  [
    FEATURES.onDemandCompaction,
    "Ask for the summary in a request without `context_management`, on a model and platform that offer it. Or write your own, and strip the thinking of the turns that you keep.",
  ],
  [
    FEATURES.thresholdCompaction,
    "Use a model that has compaction. Or write your own summary, and strip the thinking of the turns that you keep.",
  ],
  [FEATURES.threads, "Leave out `thread`, and send the whole conversation with `system` and `tools` on every request."],
]);

const WITHOUT_SYSTEM_MESSAGES =
  "Leave system-role messages out of this model's requests only. Keep them in the stored history, and send them again to a model that takes them.";
const IN_CONVERSE = "Put the text in the newest user message and keep it there, or call the model through InvokeModel.";

export default defineRefusalCheck<{ feature: Feature; where: string }>({
  title: "An unsupported feature was used",
  checkName: "Feature availability",
  severity: "lint",
  refusal: new RegExp(CHECKED.map(({ errorPattern }) => errorPattern.source).join("|"), "i"),
  detect(request) {
    for (const feature of CHECKED) {
      const where = findObstacleIgnoringThread(feature, request);
      const path = where && feature.findUse(request.exchange);
      if (where && path) return { path, feature, where };
    }
    return null;
  },
  say: ({ detail }) => `${detail.feature.name} is not available ${detail.where}`,
  sayAccepted: ({ detail }) => `${detail.feature.name} was used ${detail.where}`,
  fix: ({ detail, exchange }) => ({
    advice: ALTERNATIVES.get(detail.feature) ?? (wasConverse(exchange) ? IN_CONVERSE : WITHOUT_SYSTEM_MESSAGES),
  }),
});
