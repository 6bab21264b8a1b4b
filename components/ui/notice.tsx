import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { TONES } from "./badge";
import { joinClasses } from "./classes";

const ICONS = { neutral: Info, accent: Info, ok: CircleCheck, risk: TriangleAlert, break: CircleAlert };

/** An inline message. The `break` tone is for errors, which a screen reader announces at once. */
export function Notice({ tone = "neutral", children }: { tone?: keyof typeof ICONS; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div role={tone === "break" ? "alert" : undefined} className={joinClasses("flex gap-2 rounded-md px-3 py-2", TONES[tone])}>
      <Icon aria-hidden className="mt-[3px] size-3.5 shrink-0" />
      <div className="wrap-anywhere min-w-0 flex-1 text-ink">{children}</div>
    </div>
  );
}
