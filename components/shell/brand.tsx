import type { ReactNode } from "react";

/** With `terse`, a narrow screen shows only the icon. */
export function Brand({ terse }: { terse?: boolean }): ReactNode {
  return (
    <span className="flex shrink-0 items-center gap-2 font-semibold text-base">
      <span aria-hidden className="size-5 bg-[url(/icon.svg)] bg-contain" />
      <span className={terse ? "max-sm:sr-only" : undefined}>Prefixscope</span>
    </span>
  );
}
