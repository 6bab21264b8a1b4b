import type { ReactNode } from "react";
import { ChartFrame } from "@/components/charts/chart-frame";
import { formatCount, formatInteger } from "@/lib/base/words";
import type { CostFigures, OwnComparison, SampleStats } from "@/lib/cost/figures";
import { shortenModelName } from "@/lib/view/timeline/names";
import { NoBars } from "./plot";

const MEASURES = { outputTokens: "output tokens", thinkingTokens: "thinking tokens" };
const SAMPLE_COLUMNS = ["Turns with a loss", "Mean with", "Turns without", "Mean without"];

const formatSigned = (tokens: number): string => `${tokens < 0 ? "−" : "+"}${formatInteger(Math.abs(tokens))}`;
const roundOrNull = (tokens: number | null | undefined): number | null =>
  typeof tokens === "number" ? Math.round(tokens) : null;

function Mean({ label, stats, most, fill }: { label: string; stats: SampleStats; most: number; fill: string }): ReactNode {
  return (
    <div className="grid grid-cols-[9.5rem_1fr_3rem] items-center gap-2 text-xs">
      <span className="text-muted">{`${formatCount(stats.turns, "turn")} ${label}`}</span>
      <span className={`h-2.5 rounded-xs ${fill}`} style={{ width: `${(100 * (stats.mean ?? 0)) / most}%` }} />
      <span className="text-right tabular-nums">{formatInteger(stats.mean ?? 0)}</span>
    </div>
  );
}

function Group({ group: { model, effort, measure, withLoss, withoutLoss, difference } }: { group: OwnComparison }): ReactNode {
  const most = Math.max(1, withLoss.mean ?? 0, withoutLoss.mean ?? 0);
  return (
    <div className="wrap-anywhere flex flex-col gap-0.5">
      <p>{`${shortenModelName(model)}, ${effort} effort: ${MEASURES[measure]} per turn`}</p>
      {difference ? (
        <>
          <Mean label="with a new loss" stats={withLoss} most={most} fill="bg-break" />
          <Mean label="without" stats={withoutLoss} most={most} fill="bg-series-3" />
          <p className="text-muted text-xs">
            {`Difference ${formatSigned(difference.mean)}, 95% interval ${formatSigned(difference.low)} to ${formatSigned(difference.high)}.`}
            {difference.low <= 0 && difference.high >= 0 && " It could be chance."}
          </p>
        </>
      ) : (
        <p className="text-muted text-xs">
          {`Too few turns to compare: ${formatInteger(withLoss.turns)} with a new loss, ${formatInteger(withoutLoss.turns)} without.`}
        </p>
      )}
    </div>
  );
}

export function OwnComparisonChart({ cost: { comparison, formulas } }: { cost: CostFigures }): ReactNode {
  const groups = comparison.filter((group) => group.withLoss.turns > 0);
  return (
    <ChartFrame
      title="Your own turns"
      description="Turns that newly lost thinking, against the rest. They may differ for other reasons too."
      kind="measured"
      formula={formulas.comparison}
      csvName="own-comparison"
      table={{
        columns: ["Model", "Effort", "Measure", ...SAMPLE_COLUMNS, "Difference", "95% from", "95% to"],
        rows: comparison.map(({ model, effort, measure, withLoss, withoutLoss, difference }) => [
          model,
          effort,
          MEASURES[measure],
          ...[withLoss.turns, withLoss.mean, withoutLoss.turns, withoutLoss.mean].map(roundOrNull),
          ...[difference?.mean, difference?.low, difference?.high].map(roundOrNull),
        ]),
      }}
    >
      {groups.length === 0 && <NoBars>There is no turn with a loss to compare.</NoBars>}
      {groups.map((group) => (
        <Group key={`${group.model} ${group.effort} ${group.measure}`} group={group} />
      ))}
    </ChartFrame>
  );
}
