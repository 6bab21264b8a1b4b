import type { ReactNode } from "react";
import { joinClasses } from "@/components/ui/classes";

interface BarRowProps {
  label: ReactNode;
  figures: ReactNode;
  /** The bar's length, from 0 to 1. */
  share: number;
  /** The class of a text colour, which the bar takes. */
  color: string;
  isEstimate: boolean;
  /** Notes under the bar. */
  children?: ReactNode;
}

/** One row of a horizontal bar chart. The label and the figures stand above the bar, so a long label fits a phone. */
export function BarRow({ label, figures, share, color, isEstimate, children }: BarRowProps): ReactNode {
  return (
    <li>
      <p className="flex flex-wrap justify-between gap-x-3">
        <span className="wrap-anywhere">{label}</span> <span className="text-muted tabular-nums">{figures}</span>
      </p>
      <div
        className={joinClasses("mt-0.5 h-2.5 min-w-0.5 rounded-xs", color, isEstimate ? "hatched" : "bg-current")}
        style={{ width: `${100 * share}%` }}
      />
      {children}
    </li>
  );
}
