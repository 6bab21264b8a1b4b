import type { ComponentProps, ReactNode } from "react";
import { joinClasses } from "./classes";

export const TONES = {
  neutral: "bg-subtle text-muted",
  accent: "bg-accent-soft text-accent",
  break: "bg-break-soft text-break",
  risk: "bg-risk-soft text-risk",
  loss: "bg-loss-soft text-loss",
  ok: "bg-ok-soft text-ok",
};
export type Tone = keyof typeof TONES;

export function Badge({ tone = "neutral", className, ...props }: ComponentProps<"span"> & { tone?: Tone }): ReactNode {
  return (
    <span
      className={joinClasses(
        "inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded px-1.5 font-medium text-xs [&_svg]:size-3",
        TONES[tone],
        className,
      )}
      {...props}
    />
  );
}
