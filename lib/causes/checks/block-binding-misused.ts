import { BETAS } from "@/lib/model/betas";
import { asObject, isObject } from "@/lib/model/json";
import { takesBinding } from "@/lib/model/models";
import { defineCheck } from "../rule";

const FAULTS = { mode: "without adaptive thinking", header: "without its beta header", refused: "and the API refused it" };

export default defineCheck<{ fault: keyof typeof FAULTS }>({
  title: "block_binding where it is not accepted",
  severity: "lint",
  detect({ exchange: { params, logged, error }, askedRules }) {
    const { type, block_binding: binding } = asObject(params.thinking);
    const path = "thinking.block_binding";
    if (isObject(binding) && !takesBinding(type, askedRules)) return { path, fault: "mode" };
    if (isObject(binding) && logged.betas?.includes(BETAS.bindingControls) === false) return { path, fault: "header" };
    return error?.kind === "block_binding_refused" && { path, fault: "refused" };
  },
  say: ({ detail }) => `block_binding was sent ${FAULTS[detail.fault]}`,
  fix: {
    advice: "Send block_binding only with adaptive thinking and its beta header, and check that no gateway drops the header.",
    betaHeaders: [BETAS.bindingControls],
  },
});
