import { BETAS } from "@/lib/model/betas";
import { effortIn } from "@/lib/model/blocks";
import type { JsonObject } from "@/lib/model/json";
import type { ModelRules } from "@/lib/model/model-table";
import type { Effort } from "@/lib/model/vocabulary";
import { snippet } from "../fixes";
import { defineCheck } from "../rule";

const levelOf = (params: JsonObject, rules: ModelRules): Effort => effortIn(params) ?? rules.defaultEffort;

export default defineCheck<{ from: Effort; to: Effort }>({
  title: "Top-level effort changed mid-conversation",
  severity: "lint",
  detect({ exchange, link }) {
    if (exchange.kind !== "turn" || link?.parent.kind !== "turn" || exchange.model !== link.parent.model) return null;
    const [from, to] = [levelOf(link.parent.params, link.parent.rules), levelOf(exchange.params, exchange.rules)];
    return from !== to && { path: "output_config.effort", from, to };
  },
  say: ({ detail }) => `Top-level effort changed from ${detail.from} to ${detail.to}`,
  effect: "That rewrites the prompt cache and harms no thinking.",
  fix({ exchange, rules }) {
    const advice =
      "Keep top-level effort fixed. Where the model takes per-message effort, change it that way, which keeps the cache.";
    if (!rules.systemMessages) return { advice };
    const message = { role: "system", content: [], output_config: { effort: levelOf(exchange.params, rules) } };
    const append = snippet("Append after a user message with new input", message);
    return { advice, snippet: append, betaHeaders: [BETAS.perMessageEffort] };
  },
});
