import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { counted, whole } from "@/lib/base/words";
import { breaksOf, placeAmong } from "@/lib/view/timeline/breaks";
import type { Selection } from "@/lib/view/timeline/selection";

export function BreakStepper(): ReactNode {
  const { outline, selection, select } = useScreenState();
  const breaks = useMemo(() => breaksOf(outline), [outline]);
  if (breaks.length === 0) return null;
  const { number, previous, next } = placeAmong(breaks, selection);
  const renderStep = (label: string, stop: Selection | undefined, icon: ReactNode): ReactNode => (
    <Button
      variant="ghost"
      size="icon"
      aria-label={label}
      disabled={!stop}
      onClick={() => stop && select(stop, { pane: "selected" })}
    >
      {icon}
    </Button>
  );
  return (
    <div className="flex items-center text-muted text-xs tabular-nums">
      {renderStep("Previous break", previous, <ChevronLeft />)}
      {number ? `Break ${whole(number)} of ${whole(breaks.length)}` : counted(breaks.length, "break")}
      {renderStep("Next break", next, <ChevronRight />)}
    </div>
  );
}
