import Link from "next/link";
import type { ReactNode } from "react";
import { EmptyState, ErrorState } from "@/components/ui/states";
import { ApiError } from "@/lib/client/api";
import type { SessionSource } from "@/lib/client/session-data";

export function isGone(error: Error | null): boolean {
  return error instanceof ApiError && error.status === 404;
}

function Reason({ source, error, onRetry }: { source: SessionSource; error: Error; onRetry: () => void }): ReactNode {
  if (!isGone(error)) return <ErrorState title="The session could not be opened" error={error} onRetry={onRetry} />;
  if (source.kind === "shared") {
    return <EmptyState title="This link no longer works">It expired or was revoked. Ask its owner for a new one.</EmptyState>;
  }
  return (
    <EmptyState title="There is no such session">
      It was deleted, or the address is incomplete.
      <Link href="/" className="link">
        See all sessions
      </Link>
    </EmptyState>
  );
}

export function Unavailable(props: Parameters<typeof Reason>[0]): ReactNode {
  return (
    <>
      <h1 className="sr-only">Session</h1>
      <Reason {...props} />
    </>
  );
}
