import type { Details } from "@/lib/analysis/blame/findings";
import { excerpt } from "@/lib/model/words";
import { defineCause } from "../rule";

const ADVICE = "This is expected. Keep sending the blocks: the model that wrote them reads them again when you switch back.";
const LIMIT = "Some reads across models are documented for the Claude API and Google Cloud only, so this platform may drop more.";

export default defineCause<Details["model_switch"]>({
  title: "The model could not read earlier thinking",
  severity: "loss",
  say: ({ detail: { model } }) =>
    model === null ? null : `The switch to ${excerpt(model, 160)} made earlier thinking unreadable`,
  fix: ({ exchange: { platform } }) => ({
    advice: platform === "bedrock" || platform === "foundry" ? `${ADVICE} ${LIMIT}` : ADVICE,
  }),
});
