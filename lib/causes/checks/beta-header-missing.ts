import { succeeded } from "@/lib/analysis/judge/judgement";
import { opens } from "@/lib/model/betas";
import { ALL_FEATURES, whereUnavailable } from "../features";
import { sendBeta } from "../missing-beta";
import { defineRefusalCheck } from "../refusal-check";
import type { Subject } from "../rule";

const sayMissing = ({ detail }: Subject<{ header: string }>): string =>
  `A feature was sent without its beta header ${detail.header}`;

export default defineRefusalCheck<{ header: string }>({
  title: "A feature without its beta header",
  checkName: "Beta headers",
  severity: "lint",
  refusal: /Extra inputs are not permitted|\bbeta\b|expected tags/i,
  detect(request, { refused }) {
    const { exchange } = request;
    const { betas } = exchange.logged;
    for (const feature of ALL_FEATURES) {
      const { headers, word, usedAt } = feature;
      const [header, path] = [headers[0], usedAt(exchange)];
      if (!header || !path || whereUnavailable(feature, request)) continue;
      // The API's own answer counts where headers are not logged, or were lost on the way.
      const missing =
        (betas !== null && !headers.some((name) => opens(betas, name))) || (refused && word.test(exchange.error?.message ?? ""));
      if (missing) return { path, header, tolerated: succeeded(exchange) };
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
      "Add the header to anthropic-beta, and check that no gateway drops it. A header of another date may open another feature.",
    ),
  neededBeta: ({ header }) => header,
});
