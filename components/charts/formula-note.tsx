import type { ReactNode } from "react";
import type { Formula } from "@/lib/model/cost-figures";

export function FormulaNote({ formula }: { formula: Formula }): ReactNode {
  return (
    <div className="flex flex-col gap-2 rounded-md bg-subtle p-3 text-xs">
      <p className="font-mono">{formula.expression}</p>
      {formula.inputs.length > 0 && (
        <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-0.5">
          {formula.inputs.map(({ label, value }) => (
            <div key={label} className="contents">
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
