import { asArray, asObject, asString } from "@/lib/base/json";
import { excerpt } from "@/lib/base/words";
import { plainModelId } from "@/lib/model/models";
import { FEATURES, ON_MODEL, offers } from "../features";
import { fallBackOnServer } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";

export default defineRefusalCheck<{ model: string | null }>({
  title: "An unsupported fallback",
  checkName: "Fallback models",
  severity: "lint",
  refusal: /fallback/i,
  detect(request, { models, refused }) {
    const { fallbacks = null } = request.exchange.params;
    if (fallbacks === null) return null;
    // A model without server-side fallback takes `"default"`, and then leaves a refusal standing.
    const tolerated = fallbacks === "default" && FEATURES.defaultFallback.barred(request) === ON_MODEL;
    if (!offers("namedFallbacks", request)) return { path: "fallbacks", model: null, tolerated };
    const named = asArray(fallbacks).map((entry) => plainModelId(models, asString(asObject(entry).model ?? entry) ?? ""));
    const model = named.find((id) => request.askedRules.fallbackTargets?.includes(id) === false);
    if (model !== undefined) return { path: `fallbacks.${named.indexOf(model)}`, model };
    return (
      refused &&
      named.length > 0 &&
      !/Extra inputs|\bbeta\b/i.test(request.exchange.error?.message ?? "") && { path: "fallbacks", model: null }
    );
  },
  say({ detail: { model }, request }) {
    const where = FEATURES.namedFallbacks.barred(request);
    if (where) return `A server-side fallback is not available ${where}`;
    return model === null ? null : `${excerpt(model, 160)} is not an allowed fallback for this model`;
  },
  sayAccepted: ({ detail: { model }, request }) =>
    model === null
      ? `A server-side fallback was asked for ${FEATURES.namedFallbacks.barred(request)}`
      : `${excerpt(model, 160)} was named as a fallback for this model`,
  effect: "The request cannot fall back as it asks to.",
  fix: ({ request }) =>
    offers("defaultFallback", request)
      ? fallBackOnServer("Name an allowed fallback, or let the API choose.")
      : { advice: "Retry a refused request on another model from the client.", steps: [{ do: "remove", path: "fallbacks" }] },
});
