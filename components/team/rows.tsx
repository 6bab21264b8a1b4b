import type { ReactNode } from "react";

/** A short list whose controls wrap below their row on a phone. A table would scroll them out of sight. */
export function Rows({ label, empty, children }: { label: string; empty?: string; children: ReactNode[] }): ReactNode {
  if (children.length === 0) return empty && <p className="border-t px-3 py-3 text-muted">{empty}</p>;
  return <ul aria-label={label}>{children}</ul>;
}

export function Row({ title, detail, children }: { title: ReactNode; detail: ReactNode; children: ReactNode }): ReactNode {
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-1 border-t px-3 py-2">
      <div className="wrap-anywhere min-w-0 grow basis-48">
        <div className="flex flex-wrap items-center gap-x-2 font-medium">{title}</div>
        <div className="text-muted text-xs">{detail}</div>
      </div>
      <div className="flex items-center gap-1">{children}</div>
    </li>
  );
}
