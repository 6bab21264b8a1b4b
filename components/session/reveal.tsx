import { Eye, EyeOff } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Button } from "@/components/ui/button";
import { joinClasses } from "@/components/ui/classes";
import { Notice } from "@/components/ui/notice";
import { SECRET_MASK_START } from "@/lib/log/masks";
import type { ShownChange } from "@/lib/protocol/results";
import { useScreenState } from "./screen-state";

/** Explains the masked secrets in a pane's `answer`, if it has any, and lets a member reveal them. */
export function MaskedNote({ answer, className }: { answer: object; className?: string }): ReactNode {
  const { reader, secrets } = useScreenState();
  const hasMasks = useMemo(() => JSON.stringify(answer).includes(SECRET_MASK_START), [answer]);
  if (!hasMasks || secrets.revealed) return null;
  return (
    <p className={joinClasses("flex flex-wrap items-center gap-x-2 text-muted text-xs", className)}>
      Secrets are masked. The same mask always stands for the same value.
      {reader.medium === null && (
        <Button variant="ghost" size="sm" className="text-accent!" onClick={() => secrets.setRevealed(true)}>
          <Eye /> Reveal secrets
        </Button>
      )}
    </p>
  );
}

/** A diff can split a mask across segments, so each side's text is joined before searching it for masks. */
export function MaskedDiffNote({ changes }: { changes: ShownChange[] }): ReactNode {
  const sides = changes.flatMap(({ segments }) =>
    ["added", "removed"].map((other) =>
      segments.map((segment) => ("text" in segment && segment.kind !== other ? segment.text : "")).join(""),
    ),
  );
  return <MaskedNote answer={sides} />;
}

export function RevealedNotice(): ReactNode {
  const { secrets } = useScreenState();
  if (!secrets.revealed) return null;
  return (
    <Notice tone="risk">
      <p className="flex flex-wrap items-center justify-between gap-2">
        Secrets are showing on your screen. Links, reports and summaries still mask them.
        <Button size="sm" onClick={() => secrets.setRevealed(false)}>
          <EyeOff /> Mask secrets
        </Button>
      </p>
    </Notice>
  );
}
