import type { ReactNode } from "react";
import { useInBrowser } from "./use-in-browser";

const FORMAT = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

/** Shows a time in the user's time zone. The server does not know that zone, so its HTML shows UTC until hydration. */
export function Time({ at }: { at: number | string }): ReactNode {
  const date = new Date(at);
  const iso = date.toISOString();
  const isLocal = useInBrowser();
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return (
    <time dateTime={iso} title={isLocal ? date.toString() : undefined} className="whitespace-nowrap tabular-nums">
      {isLocal ? date.toLocaleString("en-US", { ...FORMAT, year }) : `${iso.slice(0, 16).replace("T", " ")} UTC`}
    </time>
  );
}
