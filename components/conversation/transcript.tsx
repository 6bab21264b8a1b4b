import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Answer } from "@/components/session/answer";
import { MaskedNote } from "@/components/session/reveal";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { formatInteger } from "@/lib/base/words";
import type { TranscriptPage } from "@/lib/protocol/session-detail";
import { Message } from "./message";

const PAGE_SIZE = 30;
/** A message with a lower index is visible on the first page, so the transcript opens at the top. */
const NEAR_TOP = 4;

function Pager({
  page: { offset, total, messages },
  onMove,
}: {
  page: TranscriptPage;
  onMove: (offset: number) => void;
}): ReactNode {
  const end = offset + messages.length;
  if (offset === 0 && end >= total) return null;
  const renderStep = (label: string, to: number, isEnabled: boolean, icon: ReactNode): ReactNode => (
    <Button variant="ghost" size="icon" aria-label={label} disabled={!isEnabled} onClick={() => onMove(Math.max(0, to))}>
      {icon}
    </Button>
  );
  return (
    <div className="flex items-center justify-center gap-1 py-1 text-muted text-xs tabular-nums">
      {renderStep("First messages", 0, offset > 0, <ChevronsLeft />)}
      {renderStep("Earlier messages", offset - PAGE_SIZE, offset > 0, <ChevronLeft />)}
      {formatInteger(offset + 1)}–{formatInteger(end)} of {formatInteger(total)}
      {renderStep("Later messages", end, end < total, <ChevronRight />)}
      {renderStep("Last messages", total - PAGE_SIZE, end < total, <ChevronsRight />)}
    </div>
  );
}

/** Shows the selected request, a page at a time. `start` is the index of the message to open at. */
export function Transcript({ start }: { start: number }): ReactNode {
  const { requestIndex } = useScreenState().selection;
  const [offset, setOffset] = useState(start < NEAR_TOP ? 0 : start);
  const top = useRef<HTMLDivElement>(null);

  function move(to: number): void {
    setOffset(to);
    top.current?.scrollIntoView({ block: "nearest" });
  }

  return (
    <>
      <div ref={top} className="scroll-mt-12" />
      <Answer query={{ kind: "transcript", requestIndex, offset, limit: PAGE_SIZE }}>
        {(page) => (
          <div className="divide-y">
            <MaskedNote answer={page} className="px-3 py-1" />
            <Pager page={page} onMove={move} />
            {page.messages.map((message) => (
              <Message key={message.path} message={message} />
            ))}
            <Pager page={page} onMove={move} />
          </div>
        )}
      </Answer>
    </>
  );
}
