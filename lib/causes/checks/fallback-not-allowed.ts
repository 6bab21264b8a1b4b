import { asArray, asObject, asString } from "@/lib/model/json";
import { hasFallbacks, plainModelId } from "@/lib/model/models";
import { excerpt } from "@/lib/model/words";
import { fallBackOnServer } from "../fixes";
import { defineCheck } from "../rule";

export default defineCheck<{ model: string | null }>({
  title: "A fallback that is not allowed",
  severity: "lint",
  detect({ exchange: { params, platform }, askedRules: { fallbackTargets } }, models) {
    if (params.fallbacks === undefined || params.fallbacks === null) return null;
    if (!hasFallbacks(platform)) return { path: "fallbacks", model: null };
    const named = asArray(params.fallbacks).map((entry) => plainModelId(models, asString(asObject(entry).model ?? entry) ?? ""));
    const model = named.find((id) => fallbackTargets?.includes(id) === false);
    return model !== undefined && { path: `fallbacks.${named.indexOf(model)}`, model };
  },
  say: ({ detail: { model } }) => (model === null ? null : `${excerpt(model, 160)} is not an allowed fallback for this model`),
  fix: ({ exchange }) =>
    hasFallbacks(exchange.platform)
      ? fallBackOnServer("Name an allowed fallback, or let the API choose.")
      : { advice: "This platform has no fallbacks parameter. Retry on another model from the client." },
});
