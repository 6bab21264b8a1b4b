import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { hasBeta } from "@/lib/model/betas";
import { ALL_FEATURES, findObstacleIgnoringThread } from "../features";
import { sendBeta } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";
import type { Subject } from "../rule";

const sayMissing = ({ detail }: Subject<{ header: string }>): string =>
  `A feature was sent without its beta header ${detail.header}`;

export default defineRefusalCheck<{ header: string }>({
  title: "A feature was sent without its beta header",
  checkName: "Beta headers",
  severity: "lint",
  refusal: /Extra inputs are not permitted|\bbeta\b|expected tags/i,
  detect(request, { refused }) {
    const { exchange } = request;
    const { betas } = exchange.logged;
    for (const feature of ALL_FEATURES) {
      const { headers, errorPattern, findUse } = feature;
      const [header] = headers;
      const path = findUse(exchange);
      if (!header || !path || findObstacleIgnoringThread(feature, request)) continue;
      const isAbsentFromLog = betas !== null && !headers.some((name) => hasBeta(betas, name));
      // The API's error is the only evidence if headers are not logged, or if a gateway dropped them.
      const isNamedInError = refused && errorPattern.test(exchange.error?.message ?? "");
      if (isAbsentFromLog || isNamedInError) return { path, header, tolerated: hasSucceeded(exchange) };
    }
    return null;
  },
  say: sayMissing,
  sayAccepted: sayMissing,
  effect: "Without the header, the API answers that with a 400.",
  fix: (subject) =>
    sendBeta(
      subject,
      subject.detail.header,
      "Add the header to anthropic-beta, and check that no gateway drops it. Its date must match too, as the same name with another date may enable a different feature.",
    ),
  neededBeta: ({ header }) => header,
});
