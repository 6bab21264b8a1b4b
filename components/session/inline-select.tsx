import { type ComponentProps, type ReactNode, useId } from "react";
import { Select } from "@/components/ui/input";

/** A compact drop-down with its label in front, for toolbars. */
export function InlineSelect({ label, ...props }: ComponentProps<"select"> & { label: string }): ReactNode {
  const id = useId();
  return (
    <div className="flex min-w-0 items-center gap-1.5 text-xs">
      <label htmlFor={id} className="shrink-0 text-muted">
        {label}
      </label>
      <Select id={id} className="h-7! max-w-80!" {...props} />
    </div>
  );
}
