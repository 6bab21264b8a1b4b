import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Answer } from "@/components/session/answer";
import { MaskedNote } from "@/components/session/reveal";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { whole } from "@/lib/base/words";
import type { TranscriptPage } from "@/lib/protocol/session-detail";
import { Message } from "./message";

const PAGE = 30;
/** So near the top, the first page shows the place well enough. */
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
  const step = (label: string, to: number, possible: boolean, icon: ReactNode): ReactNode => (
    <Button variant="ghost" size="icon" aria-label={label} disabled={!possible} onClick={() => onMove(Math.max(0, to))}>
      {icon}
    </Button>
  );
  return (
    <div className="flex items-center justify-center gap-1 py-1 text-muted text-xs tabular-nums">
      {step("First messages", 0, offset > 0, <ChevronsLeft />)}
      {step("Earlier messages", offset - PAGE, offset > 0, <ChevronLeft />)}
      {whole(offset + 1)}–{whole(end)} of {whole(total)}
      {step("Later messages", end, end < total, <ChevronRight />)}
      {step("Last messages", total - PAGE, end < total, <ChevronsRight />)}
    </div>
  );
}

/** The selected request, a page at a time. `start` is the index of the message to open at. */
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
      <Answer query={{ kind: "transcript", requestIndex, offset, limit: PAGE }}>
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
