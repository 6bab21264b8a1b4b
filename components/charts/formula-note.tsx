import type { ReactNode } from "react";
import type { Formula } from "@/lib/cost/figures";

export function FormulaNote({ formula }: { formula: Formula }): ReactNode {
  return (
    <div className="flex flex-col gap-2 rounded-md bg-subtle p-3 text-xs">
      <p className="font-mono">{formula.expression}</p>
      {formula.inputs.length > 0 && (
        <dl className="wrap-anywhere grid grid-cols-[fit-content(35%)_minmax(0,1fr)] gap-x-4 gap-y-0.5">
          {[...formula.inputs.entries()].map(([index, { label, value }]) => (
            <div key={index} className="contents">
              <dt className="text-muted">{label}</dt>
              <dd className="tabular-nums">{value}</dd>
            </div>
          ))}
        </dl>
      )}
      {formula.caveats.map((caveat) => (
        <p key={caveat} className="text-muted">
          {caveat}
        </p>
      ))}
    </div>
  );
}
