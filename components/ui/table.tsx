import type { ComponentProps, ReactNode } from "react";
import { joinClasses } from "./classes";

/** Takes plain `thead`, `tbody` and `tr` children. The table scrolls inside a wrapper, which gets `className`. */
export function Table({ label, className, children }: { label: string; className?: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable box must be focusable.
    <div tabIndex={0} className={joinClasses("relative overflow-auto -outline-offset-2", className)}>
      <table aria-label={label} className="w-full border-collapse [&_tbody_tr]:border-t">
        {children}
      </table>
    </div>
  );
}

export function Th({ numeric, className, ...props }: ComponentProps<"th"> & { numeric?: boolean }): ReactNode {
  const align = numeric ? "text-right" : "text-left";
  return (
    <th
      scope="col"
      className={joinClasses("whitespace-nowrap px-3 py-1.5 font-medium text-muted text-xs", align, className)}
      {...props}
    />
  );
}

export function Td({ numeric, className, ...props }: ComponentProps<"td"> & { numeric?: boolean }): ReactNode {
  return (
    <td className={joinClasses("px-3 py-1.5", numeric && "whitespace-nowrap text-right tabular-nums", className)} {...props} />
  );
}
