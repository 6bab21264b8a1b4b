"use client";

import type { ReactNode } from "react";
import { ErrorState } from "@/components/ui/states";

export default function PageError({ error, reset }: { error: Error; reset: () => void }): ReactNode {
  return (
    <div className="page">
      <h1 className="sr-only">Error</h1>
      <ErrorState title="This page could not be shown" error={error} onRetry={reset} />
    </div>
  );
}
