import { Sigma } from "lucide-react";
import type { ReactNode } from "react";
import { FormulaNote } from "@/components/charts/formula-note";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { joinClasses } from "@/components/ui/classes";
import { Dialog } from "@/components/ui/dialog";
import { formatApproximate, formatCount, formatDollars, formatInteger } from "@/lib/base/words";
import type { CostFigures, Formula } from "@/lib/cost/figures";
import { getRewriteBasis } from "@/lib/cost/figures";
import { formatBill } from "@/lib/view/cost-text";

interface TotalProps {
  name: string;
  kind: "estimate" | "partly estimated" | "measured" | "from usage";
  figure: string;
  unit?: string;
  note: string;
  formula: Formula;
}

function Total({ name, kind, figure, unit = "tokens", note, formula }: TotalProps): ReactNode {
  const isEstimate = kind === "estimate";
  return (
    <li className={joinClasses("panel min-w-0 flex-1 basis-52 px-3 pt-1 pb-2", isEstimate && "border-line-strong border-dashed")}>
      <div className="flex items-center justify-between gap-2">
        <p className="text-muted text-xs">
          <span className="font-medium text-ink">{name}</span> · {kind}
        </p>
        <Dialog
          wide
          title={name}
          trigger={
            <Button variant="ghost" size="icon" className="-mr-2" aria-label={`Formula: ${name}`} title="Formula">
              <Sigma />
            </Button>
          }
        >
          <FormulaNote formula={formula} />
        </Dialog>
      </div>
      <p className="text-muted">
        <span className="font-semibold text-ink text-xl tabular-nums">{figure}</span> {unit}
      </p>
      <p className="text-muted text-xs">{note}</p>
    </li>
  );
}

const describePrice = (usd: number | null, suffix: string): string =>
  usd === null ? "No price is known for this model" : formatDollars(usd) + suffix;

const formatRoundedEstimate = (tokens: number): string => (tokens > 0 ? `≈ ${formatApproximate(tokens)}` : "0");

function Bill({ cost }: { cost: CostFigures }): ReactNode {
  const { billedUsd, outputTokens, unpricedRequests: unpriced, formulas } = cost;
  const suffix =
    unpriced > 0 ? `, not counting ${formatCount(unpriced, "request")} with no known price` : " in all, input and waste included";
  return (
    <Total
      name="Billed"
      kind="from usage"
      figure={formatInteger(outputTokens)}
      unit="output tokens"
      note={describePrice(billedUsd, suffix)}
      formula={formulas.billed}
    />
  );
}

function ThinkingTotals({ cost }: { cost: CostFigures }): ReactNode {
  const { formulas, extraOutputTokens, extraOutputTokensIfEnforced } = cost;
  return (
    <>
      <Total
        name="Extra output"
        kind="estimate"
        figure={formatRoundedEstimate(extraOutputTokens)}
        note={
          cost.lossTurns === 0
            ? "The log shows no turn that lost thinking"
            : describePrice(cost.extraOutputUsd, ", to redo the reasoning that was lost")
        }
        formula={formulas.extraOutput}
      />
      {extraOutputTokensIfEnforced > 0 && (
        <Total
          name="If signatures were enforced"
          kind="estimate"
          figure={formatRoundedEstimate(extraOutputTokensIfEnforced)}
          note="At least this much more output, not yet paid"
          formula={formulas.ifEnforced}
        />
      )}
    </>
  );
}

function CacheTotals({ cost }: { cost: CostFigures }): ReactNode {
  const { formulas, rewrittenTokens, missedTokens } = cost;
  return (
    <>
      <Total
        name="Cache rewrites"
        kind={getRewriteBasis(cost)}
        figure={formatInteger(rewrittenTokens)}
        note={
          rewrittenTokens === 0
            ? "No cache entry was written twice"
            : describePrice(cost.rewriteUsd, " more than reading them from the cache")
        }
        formula={formulas.rewrites}
      />
      <Total
        name="Missed cache reads"
        kind="estimate"
        figure={formatRoundedEstimate(missedTokens)}
        note={
          missedTokens === 0
            ? "No costly marker fault shows in the log"
            : describePrice(cost.missedUsd, " more than if they had been read")
        }
        formula={formulas.missed}
      />
    </>
  );
}

/** The tiles at the top of the Cost tab. They are never added up, because the waste is already part of the bill. */
export function CostTotals({ cacheFirst }: { cacheFirst: boolean }): ReactNode {
  const { session, logged } = useScreenState();
  const { cost, target } = session;
  const groups = [<ThinkingTotals key="thinking" cost={cost} />, <CacheTotals key="cache" cost={cost} />];
  return (
    <ul aria-label="Totals" className="flex flex-wrap gap-3">
      {cacheFirst ? groups.toReversed() : groups}
      <Bill cost={logged.cost} />
      {target && (
        <Total
          name="On the target model"
          kind="estimate"
          figure={formatBill(cost)}
          unit=""
          note={`For the same tokens, against ${formatBill(logged.cost)} as logged`}
          formula={cost.formulas.billed}
        />
      )}
    </ul>
  );
}
