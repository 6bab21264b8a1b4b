import type { ComponentProps, ReactNode } from "react";
import { joinClasses } from "./classes";

const CONTROL = "min-w-0 rounded-md border border-line-strong bg-surface text-ink placeholder:text-muted disabled:opacity-50";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input className={joinClasses(CONTROL, "h-8 px-2.5", className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return <textarea className={joinClasses(CONTROL, "px-2.5 py-2", className)} {...props} />;
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactNode {
  return <select className={joinClasses(CONTROL, "h-8 max-w-full px-1.5", className)} {...props} />;
}

/** A form control with its label above it. */
export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-1">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label className="flex flex-col gap-1">
        <span className="font-medium">{label}</span>
        {children}
      </label>
      {hint && <p className="text-muted text-xs">{hint}</p>}
    </div>
  );
}
