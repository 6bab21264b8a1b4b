import type { ReactNode } from "react";

/** The centred card of the sign-in and invitation pages. */
export function EntryCard({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="px-3 py-[8vh]">
      <div className="panel mx-auto flex max-w-sm flex-col gap-3 p-5">
        <h1 className="font-semibold text-lg">{title}</h1>
        {children}
      </div>
    </div>
  );
}
