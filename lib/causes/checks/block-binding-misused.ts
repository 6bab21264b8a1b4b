import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { asObject, isObject } from "@/lib/base/json";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { canUseBlockBinding } from "@/lib/model/models";
import { sendBeta } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";
import type { Subject } from "../rule";

const FAULTS = { mode: "without adaptive thinking", header: "without its beta header", refused: "and the API did not accept it" };

type Misuse = { fault: keyof typeof FAULTS };

const sayFault = ({ detail }: Subject<Misuse>): string => `block_binding was sent ${FAULTS[detail.fault]}`;

export default defineRefusalCheck<Misuse>({
  title: "block_binding was used incorrectly",
  checkName: "block_binding requirements",
  severity: "lint",
  // The lookahead skips the prefix-mismatch error, which mentions block_binding only to suggest it.
  refusal: /block_binding(?!\.prefix_mismatch_behavior`? to)/,
  detect({ exchange, askedRules }, { refused }) {
    const { params, logged } = exchange;
    const { type, block_binding: binding } = asObject(params.thinking);
    const path = "thinking.block_binding";
    if (isObject(binding) && !canUseBlockBinding(type, askedRules)) return { path, fault: "mode" };
    if (isObject(binding) && logged.betas && !hasBeta(logged.betas, BETAS.bindingControls))
      return { path, fault: "header", tolerated: hasSucceeded(exchange) };
    return refused && { path, fault: "refused" };
  },
  say: sayFault,
  sayAccepted: sayFault,
  neededBeta: ({ fault }) => (fault === "mode" ? null : BETAS.bindingControls),
  fix: (subject) =>
    subject.detail.fault === "mode"
      ? {
          advice: "Leave block_binding out, or use adaptive thinking.",
          steps: [{ do: "remove", path: "thinking.block_binding" }],
        }
      : sendBeta(
          subject,
          BETAS.bindingControls,
          "Send block_binding with its beta header, and check that no gateway drops the header.",
        ),
});
