import type { ReactNode } from "react";
import { LifetimeChart } from "@/components/cost/lifetime-chart";
import { Panel } from "@/components/ui/panel";
import { formatCount, formatInteger } from "@/lib/base/words";
import type { Overview } from "@/lib/client/overview";
import { type CacheReads, POLICY_LABELS } from "@/lib/cost/cache-figures";
import type { Formula } from "@/lib/cost/figures";
import { formatPercent } from "./figure-words";

function describeReads({ judged, agreed, warm, summed }: CacheReads): string {
  const counts = `${formatInteger(agreed)} of ${formatCount(judged, "request")}`;
  const sentences = [
    judged > 0 && `Our model of the cache agreed with the logged usage on ${counts} (${formatPercent(agreed, judged)}).`,
    warm > 0 && `It could not judge ${formatCount(warm, "request")} that found the cache already warm.`,
    summed > 0 && `It could not judge ${formatCount(summed, "request")} that ran a server tool.`,
  ];
  return judged > 0 ? sentences.filter(Boolean).join(" ") : "No request here could test our model of the cache.";
}

function buildFormula({ policies, timedSessions }: Overview["cache"]): Formula {
  return {
    expression: `Each bar is the sum of that lifetime's input cost over ${formatCount(timedSessions, "session")} with times and prices`,
    inputs: policies.flatMap(({ policy, inputUsd }) =>
      inputUsd === null ? [] : { label: POLICY_LABELS[policy], value: `$${inputUsd.toFixed(4)}` },
    ),
    caveats: [
      "Each session's Cost tab shows how its part is calculated. A session shares the cache with the last few before it that have the same tags and model.",
      "If your services differ in their pauses, filter by tag: each may need another lifetime.",
    ],
  };
}

export function Lifetimes({ overview: { cache, lifetimeAdvice, totals } }: { overview: Overview }): ReactNode {
  const { policies, timedSessions, untimedSessions, reads } = cache;
  if (timedSessions === 0) {
    const lack = untimedSessions > 0 ? "the time of every request" : "token counts and a known price";
    return (
      <Panel title="Input cost by cache lifetime" description={describeReads(reads)} className="lg:col-span-2">
        <p className="px-3 pb-3 text-muted">Lifetimes cannot be compared, because none of these sessions has {lack}.</p>
      </Panel>
    );
  }
  const leftOut =
    untimedSessions > 0 &&
    `Every bar leaves out ${formatInteger(untimedSessions)} of ${formatCount(totals.sessions, "session")}, whose requests lack times.`;
  return (
    <LifetimeChart
      policies={policies}
      advice={lifetimeAdvice}
      formula={buildFormula(cache)}
      note={[leftOut, describeReads(reads)].filter(Boolean).join(" ")}
      className="lg:col-span-2"
    />
  );
}
