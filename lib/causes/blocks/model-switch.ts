import type { Details } from "@/lib/analysis/blame/findings";
import { toExcerpt } from "@/lib/base/words";
import { defineCause } from "../rule";

const ADVICE = "This is expected. Keep sending the blocks: the model that wrote them reads them again when you switch back.";
const PLATFORM_CAUTION =
  "Some models are documented to read another model's thinking only on the Claude API and Google Cloud, so this platform may drop more.";

export default defineCause<Details["model_switch"]>({
  title: "The model could not read earlier thinking",
  severity: "loss",
  arisesIn: "request",
  cacheLoss: "model_change",
  blocksLostBy: "api",
  retestNeeds: ["fallback"],
  recipes: {},
  kinds: [
    {
      id: "after_400",
      absorbs: [""],
      is: ({ request: { repeats }, exchange }) => repeats?.refused === true && repeats.requestedModel !== exchange.requestedModel,
      label: "The client fell back to another model after a 400",
      say: ({ detail: { model } }) => `After a 400, the client fell back to ${toExcerpt(model ?? "another model", 160)}`,
      fix: {
        advice:
          "The fallback hides what the API refused, and that model cannot read the earlier thinking. Do not fall back on a 400: fix its cause.",
      },
    },
  ],
  say: ({ detail: { model } }) =>
    model === null ? null : `The switch to ${toExcerpt(model, 160)} made earlier thinking unreadable`,
  fix: ({ exchange: { platform } }) => ({
    advice: platform === "bedrock" || platform === "foundry" ? `${ADVICE} ${PLATFORM_CAUTION}` : ADVICE,
  }),
});
