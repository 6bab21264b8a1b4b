import type { ReactNode } from "react";

/** A moment in the reader's own zone. It is for data that the browser fetched: the server's zone may differ. */
export function Time({ at }: { at: number | string }): ReactNode {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return (
    <time dateTime={date.toISOString()} title={date.toString()} className="whitespace-nowrap tabular-nums">
      {date.toLocaleString("en-US", {
        year,
        month: "short",
        day: "numeric",
        hour: "2-digit",
        minute: "2-digit",
        hourCycle: "h23",
      })}
    </time>
  );
}
