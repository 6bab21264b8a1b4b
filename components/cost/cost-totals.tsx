import { Sigma } from "lucide-react";
import type { ReactNode } from "react";
import { FormulaNote } from "@/components/charts/formula-note";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { classes } from "@/components/ui/classes";
import { Dialog } from "@/components/ui/dialog";
import { about, counted, dollars, whole } from "@/lib/base/words";
import type { CostFigures, Formula } from "@/lib/cost/figures";
import { billText } from "@/lib/view/cost-gaps";

interface TotalProps {
  name: string;
  kind: "estimate" | "measured" | "from usage";
  figure: string;
  unit?: string;
  note: string;
  formula: Formula;
}

function Total({ name, kind, figure, unit = "tokens", note, formula }: TotalProps): ReactNode {
  const estimate = kind === "estimate";
  return (
    <li className={classes("panel min-w-0 flex-1 basis-52 px-3 pt-1 pb-2", estimate && "border-line-strong border-dashed")}>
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

const priced = (usd: number | null, rest: string): string =>
  usd === null ? "No price is known for this model" : dollars(usd) + rest;

const estimated = (tokens: number): string => (tokens > 0 ? `≈ ${about(tokens)}` : "0");

function Bill({ cost }: { cost: CostFigures }): ReactNode {
  const { billedUsd, outputTokens, unpricedRequests: unpriced, formulas } = cost;
  const rest = unpriced > 0 ? `, without ${counted(unpriced, "unpriced request")}` : " in all, input and waste included";
  return (
    <Total
      name="Billed"
      kind="from usage"
      figure={whole(outputTokens)}
      unit="output tokens"
      note={priced(billedUsd, rest)}
      formula={formulas.billed}
    />
  );
}

/** Estimated, measured and billed figures stand apart: the first two are part of the last. */
export function CostTotals(): ReactNode {
  const { session, logged } = useScreenState();
  const { cost, target } = session;
  const { formulas, extraOutputTokens, extraOutputTokensIfEnforced, rewrittenTokens } = cost;
  return (
    <ul aria-label="Totals" className="flex flex-wrap gap-3">
      <Total
        name="Extra output"
        kind="estimate"
        figure={estimated(extraOutputTokens)}
        note={
          cost.lossTurns === 0
            ? "The log shows no turn that lost thinking"
            : priced(cost.extraOutputUsd, ", to think again what was lost")
        }
        formula={formulas.extraOutput}
      />
      {extraOutputTokensIfEnforced > 0 && (
        <Total
          name="If enforced"
          kind="estimate"
          figure={estimated(extraOutputTokensIfEnforced)}
          note="At least this much more output. Not paid yet"
          formula={formulas.ifEnforced}
        />
      )}
      <Total
        name="Cache rewrites"
        kind="measured"
        figure={whole(rewrittenTokens)}
        note={rewrittenTokens === 0 ? "Nothing was written twice" : priced(cost.rewriteUsd, " more than reading them")}
        formula={formulas.rewrites}
      />
      <Bill cost={logged.cost} />
      {target && (
        <Total
          name="On the target"
          kind="estimate"
          figure={billText(cost)}
          unit=""
          note={`For the same tokens, against ${billText(logged.cost)} as logged`}
          formula={formulas.billed}
        />
      )}
    </ul>
  );
}
