"use client";

import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "@/components/ui/button";
import { Notice } from "@/components/ui/notice";
import type { BulkActionSummary } from "./outcome-words";

/**
 * Reports a bulk action's result. The notice takes the focus, because the button that had it is gone. Focusing also scrolls to
 * the notice and makes a screen reader announce it.
 */
export function OutcomeNotice({ outcome, onDismiss }: { outcome: BulkActionSummary; onDismiss: () => void }): ReactNode {
  const notice = useRef<HTMLElement>(null);
  useEffect(() => {
    if (outcome) notice.current?.focus();
  }, [outcome]);
  return (
    <section ref={notice} aria-label="Outcome" tabIndex={-1} className="scroll-mt-16 outline-none">
      <Notice tone={outcome.tone}>
        <div className="flex items-start gap-2">
          <p className="mr-auto">{outcome.text}</p>
          <Button variant="ghost" size="icon" aria-label="Dismiss" className="-my-1" onClick={onDismiss}>
            <X />
          </Button>
        </div>
      </Notice>
    </section>
  );
}
