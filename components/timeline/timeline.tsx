import { ChevronLeft, ChevronRight, FoldHorizontal } from "lucide-react";
import { type ReactNode, useCallback, useMemo, useState } from "react";
import { ConversationPicker } from "@/components/session/conversation-picker";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { formatCount, formatInteger } from "@/lib/base/words";
import { isOnlyAboutCache } from "@/lib/view/cache/log-text";
import { listBreaks, locateAmongBreaks } from "@/lib/view/timeline/breaks";
import { buildFoldedColumns, buildPlainColumns, type Column, isFold, LONG_LANE } from "@/lib/view/timeline/columns";
import { buildGrid } from "@/lib/view/timeline/grid";
import { describeSelection } from "@/lib/view/timeline/names";
import { getLane } from "@/lib/view/timeline/outline";
import type { Selection } from "@/lib/view/timeline/selection";
import { BarPatterns } from "./bar-paints";
import { Legend } from "./legend";
import { TimelineGrid } from "./timeline-grid";

const HOW_THINKING_WORKS =
  "Each request sends the model's earlier thinking back. A block stays valid only while everything before it is unchanged.";
const HOW_CACHING_WORKS =
  "A request reads from the prompt cache only as far as it matches an earlier one exactly, and pays more for the rest.";

function BreakStepper(): ReactNode {
  const { outline, selection, select } = useScreenState();
  const breaks = useMemo(() => listBreaks(outline), [outline]);
  if (breaks.length === 0) return null;
  const { number, previous, next } = locateAmongBreaks(breaks, selection);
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
      {number ? `Break ${formatInteger(number)} of ${formatInteger(breaks.length)}` : formatCount(breaks.length, "break")}
      {renderStep("Next break", next, <ChevronRight />)}
    </div>
  );
}

export function Timeline(): ReactNode {
  const { outline, selection, place, go } = useScreenState();
  const lane = getLane(outline, selection.requestIndex);
  const isLong = lane.requestIndexes.length > LONG_LANE;
  const canFold = useMemo(() => buildFoldedColumns(outline, lane, new Set()).some(isFold), [outline, lane]);
  const isFolded = canFold && (place.fold ? place.fold === "on" : isLong);

  const [opened, setOpened] = useState<number[]>([]);
  const unfold = useCallback((column: Column): void => setOpened((before) => [...before, ...column.requestIndexes]), []);
  const plainGrid = useMemo(
    () => (isFolded ? null : buildGrid(outline, lane, buildPlainColumns(lane))),
    [outline, lane, isFolded],
  );
  const grid = useMemo(() => {
    // Unfolding the request that produced the selected block gives that block its own row.
    const producerIndex = outline.view.blocks[selection.blockIndex ?? -1]?.producerIndex ?? -1;
    return (
      plainGrid ??
      buildGrid(outline, lane, buildFoldedColumns(outline, lane, new Set([...opened, selection.requestIndex, producerIndex])))
    );
  }, [plainGrid, outline, lane, opened, selection]);

  function toggleFolds(): void {
    setOpened([]);
    go({ fold: isFolded ? "off" : "on" });
  }

  return (
    <section aria-label="Timeline" className="panel min-w-0">
      <div className="flex min-h-9 flex-wrap items-center gap-x-3 gap-y-1 px-3 py-1">
        <ConversationPicker />
        <p className="min-w-0 flex-1 basis-80 text-muted text-xs">
          {isOnlyAboutCache(outline.view) ? HOW_CACHING_WORKS : HOW_THINKING_WORKS}
        </p>
        <div className="flex items-center gap-1">
          {canFold && (
            <Button variant="ghost" size="sm" aria-pressed={isFolded} onClick={toggleFolds}>
              <FoldHorizontal /> Fold quiet turns
            </Button>
          )}
          <BreakStepper />
        </div>
      </div>
      <BarPatterns />
      <TimelineGrid key={String(isFolded)} grid={grid} showsOverview={isLong} onUnfold={unfold} />
      <Legend lane={lane} />
      <p role="status" aria-label="Selection" className="sr-only">
        {describeSelection(outline, selection)}
      </p>
    </section>
  );
}
