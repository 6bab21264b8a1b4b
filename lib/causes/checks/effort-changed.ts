import { asObject, type JsonObject } from "@/lib/base/json";
import type { Effort } from "@/lib/model/api-terms";
import { BETAS } from "@/lib/model/betas";
import { readEffortSetting } from "@/lib/model/blocks";
import type { ModelRules } from "@/lib/model/model-table";
import { canRecommend } from "../features";
import { defineCheck } from "../rule";

const readEffort = (params: JsonObject, rules: ModelRules): Effort => readEffortSetting(params) ?? rules.defaultEffort;

export default defineCheck<{ from: Effort; to: Effort }>({
  title: "Top-level effort changed mid-conversation",
  checkName: "Effort level",
  severity: "lint",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect({ exchange, link }) {
    if (exchange.kind !== "turn" || link?.parent.kind !== "turn" || exchange.model !== link.parent.model) return null;
    // In a message thread the API refuses the change, and `thread_misused` reports that.
    if (exchange.continuesId !== null) return null;
    const from = readEffort(link.parent.params, link.parent.rules);
    const to = readEffort(exchange.params, exchange.rules);
    return from !== to && { path: "output_config.effort", from, to };
  },
  say: ({ detail }) => `Top-level effort changed from ${detail.from} to ${detail.to}`,
  effect: "That rewrites the prompt cache and harms no thinking.",
  fix({ request, exchange, detail }) {
    if (!canRecommend("perMessageEffort", request))
      return {
        advice: "Choose the effort when the conversation starts and keep it: here it cannot be set for a single message.",
      };
    const output_config = { ...asObject(exchange.params.output_config), effort: detail.from };
    return {
      advice:
        "Keep top-level effort fixed, and change the level in a system-role message, which keeps the cache. The new level takes effect with the user's next input.",
      steps: [
        { do: "set", fields: { output_config } },
        { do: "append", message: { role: "system", content: [], output_config: { effort: detail.to } } },
      ],
      betaHeaders: [BETAS.perMessageEffort],
    };
  },
});
