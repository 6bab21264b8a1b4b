import { formatCount, toExcerpt } from "@/lib/base/words";
import { explainLibraryLoss, FEATURES } from "../features";
import { fallBackOnServer, warnIfMidThread } from "../fixes/shared";
import { defineCheck } from "../rule";

export default defineCheck<{ category: string | null }>({
  title: "The model refused a request",
  checkName: "Model refusals",
  severity: "lint",
  arisesIn: "api",
  cacheLoss: "none",
  retestNeeds: [],
  detect: ({ exchange }) => exchange.stopReason === "refusal" && { path: null, category: exchange.refusalCategory },
  say({ details }) {
    const categories = new Set(details.map(({ category }) => toExcerpt(category ?? "none given", 40)));
    return `The model refused ${formatCount(details.length, "request")} (category: ${[...categories].slice(0, 5).join(", ")})`;
  },
  fix({ request }) {
    const where = FEATURES.defaultFallback.findObstacle(request);
    const obstacle = where ? `there is no server-side fallback ${where}` : explainLibraryLoss("defaultFallback", request);
    if (obstacle) return { advice: `Handle stop_reason refusal, and retry on another model from the client: ${obstacle}.` };
    return warnIfMidThread(request, fallBackOnServer("Handle stop_reason refusal, and consider a server-side fallback."));
  },
});
