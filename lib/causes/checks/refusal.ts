import { counted, excerpt } from "@/lib/base/words";
import { FEATURES, offers } from "../features";
import { fallBackOnServer } from "../fixes/shared";
import { defineCheck } from "../rule";
import { fromThreadStart } from "../thread-advice";

export default defineCheck<{ category: string | null }>({
  title: "Refusals",
  checkName: "Model refusals",
  severity: "lint",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: [],
  detect: ({ exchange }) => exchange.stopReason === "refusal" && { path: null, category: exchange.refusalCategory },
  say({ details }) {
    const categories = new Set(details.map(({ category }) => excerpt(category ?? "none given", 40)));
    return `The model refused ${counted(details.length, "request")} (category: ${[...categories].slice(0, 5).join(", ")})`;
  },
  fix: ({ request }) =>
    offers("defaultFallback", request)
      ? fromThreadStart(request, fallBackOnServer("Handle stop_reason refusal, and consider a server-side fallback."))
      : {
          advice: `Handle stop_reason refusal, and retry on another model from the client: there is no server-side fallback ${FEATURES.defaultFallback.barred(request)}.`,
        },
});
