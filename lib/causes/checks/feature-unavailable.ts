import { ALL_FEATURES, FEATURES, type Feature } from "../features";
import { defineCheck } from "../rule";

/** Fallbacks have a check of their own. */
const CHECKED = ALL_FEATURES.filter((feature) => feature !== FEATURES.defaultFallback && feature !== FEATURES.namedFallbacks);

const INSTEAD = new Map<Feature, string>([
  [FEATURES.perMessageEffort, "Set the effort at the top level of the request, once for the conversation."],
  [
    FEATURES.inlineTools,
    "Where the model takes tool changes, add the tool to `tools` with `defer_loading` and offer it by name.",
  ],
  [
    FEATURES.onDemandCompaction,
    "Ask for the summary in a request without `context_management`, on a model and platform that offer it. Or write your own, and strip the thinking of the turns that you keep.",
  ],
]);

export default defineCheck<{ feature: Feature; where: string }>({
  title: "A feature that the model or platform lacks",
  severity: "lint",
  refusal: new RegExp(CHECKED.map(({ word }) => word.source).join("|"), "i"),
  detect(request) {
    for (const feature of CHECKED) {
      const where = feature.barred(request);
      const path = where && feature.usedAt(request.exchange);
      if (where && path) return { path, feature, where };
    }
    return null;
  },
  say: ({ detail }) => `${detail.feature.name} is not available ${detail.where}`,
  effect: "The API answers that with a 400.",
  fix: ({ detail }) => ({
    advice:
      INSTEAD.get(detail.feature) ??
      "Leave system-role messages out of this model's requests only. Keep them in the stored history, and send them again to a model that takes them.",
  }),
});
