import { asArray, asObject, asString } from "@/lib/base/json";
import { toExcerpt } from "@/lib/base/words";
import { toPlainModelId } from "@/lib/model/models";
import { canRecommend, canUse, FEATURES, ON_MODEL } from "../features";
import { fallBackOnServer } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck<{ model: string | null }>({
  title: "An unsupported fallback was requested",
  checkName: "Fallback models",
  severity: "lint",
  refusal: /fallback/i,
  detect(request, { models, refused }) {
    const { fallbacks = null } = request.exchange.params;
    if (fallbacks === null) return null;
    // A model without server-side fallback accepts `"default"`, and just never falls back.
    const tolerated = fallbacks === "default" && FEATURES.defaultFallback.findObstacle(request) === ON_MODEL;
    if (!canUse("namedFallbacks", request)) return { path: "fallbacks", model: null, tolerated };
    const named = asArray(fallbacks).map((entry) => toPlainModelId(models, asString(asObject(entry).model ?? entry) ?? ""));
    const model = named.find((id) => request.askedRules.fallbackTargets?.includes(id) === false);
    if (model !== undefined) return { path: `fallbacks.${named.indexOf(model)}`, model };
    // An error about an unknown field or a beta header belongs to `beta_header_missing`.
    const isAboutHeader = /Extra inputs|\bbeta\b/i.test(request.exchange.error?.message ?? "");
    return refused && named.length > 0 && !isAboutHeader && { path: "fallbacks", model: null };
  },
  say({ detail: { model }, request }) {
    const where = FEATURES.namedFallbacks.findObstacle(request);
    if (where) return `A server-side fallback is not available ${where}`;
    return model === null ? null : `${toExcerpt(model, 160)} is not an allowed fallback for this model`;
  },
  sayAccepted: ({ detail: { model }, request }) =>
    model === null
      ? `A server-side fallback was asked for ${FEATURES.namedFallbacks.findObstacle(request)}`
      : `${toExcerpt(model, 160)} was named as a fallback for this model`,
  effect: "The request cannot fall back as it asks to.",
  fix: ({ request }) =>
    canRecommend("defaultFallback", request)
      ? fallBackOnServer("Name an allowed fallback, or let the API choose.")
      : { advice: "Retry a refused request on another model from the client.", steps: [{ do: "remove", path: "fallbacks" }] },
});
