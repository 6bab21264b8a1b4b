import Link from "next/link";
import type { ReactNode } from "react";
import { EmptyState } from "@/components/ui/states";
import type { SessionSource } from "@/lib/client/session-reader";

export function Gone({ kind }: Pick<SessionSource, "kind">): ReactNode {
  return (
    <>
      <h1 className="sr-only">Session</h1>
      {kind === "shared" ? (
        <EmptyState title="This link no longer works">It expired or was revoked. Ask its owner for a new one.</EmptyState>
      ) : (
        <EmptyState title="There is no such session">
          It was deleted, or the address is incomplete.
          <Link href="/" className="link">
            See all sessions
          </Link>
        </EmptyState>
      )}
    </>
  );
}
