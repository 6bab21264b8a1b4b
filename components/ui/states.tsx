import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";

const CENTRED = "mx-auto flex max-w-xl flex-col items-center gap-2 px-4 py-10 text-center";

export function EmptyState({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className={CENTRED}>
      <p className="font-semibold text-base">{title}</p>
      {children && <div className="flex flex-col items-center gap-3 text-muted">{children}</div>}
    </div>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle aria-hidden className="size-4 shrink-0 animate-spin" />;
}

export function LoadingState({ label = "Loading" }: { label?: string }): ReactNode {
  return (
    <div role="status" className="flex items-center justify-center gap-2 px-4 py-10 text-muted">
      <Spinner />
      {label}…
    </div>
  );
}

interface ErrorStateProps {
  title?: string;
  error: Error;
  onRetry?: () => void;
}

export function ErrorState({ title = "This could not be loaded", error, onRetry }: ErrorStateProps): ReactNode {
  return (
    <div role="alert" className={CENTRED}>
      <p className="flex items-center gap-1.5 font-semibold text-base">
        <CircleAlert aria-hidden className="size-4 shrink-0 text-break" />
        {title}
      </p>
      <p className="wrap-anywhere text-muted">{error.message}</p>
      {onRetry && <Button onClick={() => onRetry()}>Try again</Button>}
    </div>
  );
}

type LoadedProps<Data> = { query: UseQueryResult<Data>; children: (data: Data) => ReactNode };

/** Passes a query's data to `children`, and shows a spinner or the error until there is data. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <LoadingState />;
}
