import { toExcerpt } from "@/lib/base/words";
import { TABLE_DATE } from "@/lib/model/model-table";
import { isKnownModel } from "@/lib/model/models";
import { defineCheck } from "../rule";

export default defineCheck<{ model: string | null }>({
  title: "The rules for this model are not confirmed",
  checkName: "Model rules",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "none",
  retestNeeds: [],
  follow() {
    const seen = new Set<string | null>();
    return ({ judgement: { model, rules } }) => {
      const isNew = !seen.has(model);
      seen.add(model);
      return isNew && (!isKnownModel(rules) || rules.caveat) && { path: "model", model };
    };
  },
  say({ detail: { model }, rules }) {
    if (model === null) return null;
    const name = toExcerpt(model, 160);
    return rules.caveat ? `A rule for ${name} is not confirmed` : `The model ${name} is not in the model table`;
  },
  effect: ({ rules }) =>
    rules.caveat ??
    `Its requests are judged as if it verified thinking against the conversation. No loss from a model switch is predicted, and it has no price (table of ${TABLE_DATE}).`,
  fix: { advice: "Add or correct the model in the file that PREFIXSCOPE_MODELS names." },
});
