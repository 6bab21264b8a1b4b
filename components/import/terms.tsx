import type { ReactNode } from "react";

/** A list of names and values, stacked on a phone. Names without a value are left out. */
export function Terms({ terms, className }: { terms: Record<string, ReactNode>; className: string }): ReactNode {
  const given = Object.entries(terms).filter(([, value]) => value);
  return (
    <dl className={`grid gap-x-4 sm:grid-cols-[auto_1fr] ${className}`}>
      {given.map(([term, value]) => (
        <div key={term} className="sm:contents">
          <dt className="text-muted">{term}</dt>
          <dd className="wrap-anywhere min-w-0">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
