import Link from "next/link";
import type { ReactNode } from "react";
import { getButtonClass } from "@/components/ui/button";
import { EmptyState } from "@/components/ui/states";

export default function NotFound(): ReactNode {
  return (
    <div className="page">
      <h1 className="sr-only">Not found</h1>
      <EmptyState title="There is nothing at this address">
        <p>The page may have been deleted, or the link may be incomplete.</p>
        <Link href="/" className={getButtonClass()}>
          Go to the sessions
        </Link>
      </EmptyState>
    </div>
  );
}
