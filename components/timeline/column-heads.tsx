import {
  Ban,
  Ellipsis,
  Flame,
  GitFork,
  Hash,
  type LucideIcon,
  OctagonX,
  RotateCw,
  Scissors,
  Shrink,
  Shuffle,
  Waypoints,
} from "lucide-react";
import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { joinClasses } from "@/components/ui/classes";
import type { RequestColumn } from "@/lib/protocol/session-view";
import { type Column, isFold } from "@/lib/view/timeline/columns";
import { type HeadMark, listHeadMarks } from "@/lib/view/timeline/legend";
import { describeRequest, nameTurnRange, shortenModelName } from "@/lib/view/timeline/names";
import { pointAtRequest } from "@/lib/view/timeline/selection";
import { intersectRanges, listCells } from "@/lib/view/timeline/viewport";
import { Band, type Frame, getCellBox, getRangeBox, SIZES } from "./frame";

const HEAD_ICONS: Record<HeadMark, LucideIcon> = {
  retry: RotateCw,
  fork: GitFork,
  compaction: Shrink,
  fallback: Shuffle,
  gateway: Waypoints,
  partial: Scissors,
  refusal: Ban,
  count_tokens: Hash,
  warm_up: Flame,
  would_be_refused: OctagonX,
};

export function HeadIcon({ mark }: { mark: HeadMark }): ReactNode {
  const Icon = HEAD_ICONS[mark];
  return <Icon aria-hidden className={joinClasses("size-3", mark === "would_be_refused" ? "text-break" : "text-accent")} />;
}

const HEAD_CLASSES = "absolute top-0 flex h-full flex-col items-center justify-end pb-0.5 text-[11px] tabular-nums leading-3.5";

export function SetupBand({ frame }: { frame: Frame }): ReactNode {
  return (
    <Band label="model · effort" height={SIZES.setup}>
      {frame.grid.setups.map((setup, order) => {
        const name = `${shortenModelName(setup.request.model)} · ${setup.request.effort}`;
        return (
          intersectRanges(setup, frame.drawn) && (
            <div
              key={setup.first}
              title={name}
              style={getRangeBox(frame, setup)}
              className={joinClasses(
                "absolute top-0 flex h-full items-center bg-subtle text-[11px] text-muted",
                order > 0 && "border-accent border-l-2",
              )}
            >
              <span className="sticky truncate px-1.5" style={{ left: SIZES.label }}>
                {name}
              </span>
            </div>
          )
        );
      })}
    </Band>
  );
}

function RequestHead({ request }: { request: RequestColumn }): ReactNode {
  return (
    <>
      <span className="flex h-3.5 items-center">
        {listHeadMarks(request).map((mark) => (
          <HeadIcon key={mark} mark={mark} />
        ))}
      </span>
      {request.kind === "error" ? (
        <span className="rounded-sm bg-break px-0.5 font-semibold text-[10px] text-on-accent">{request.httpStatus ?? "err"}</span>
      ) : (
        <span>{request.kind ? "–" : request.turn}</span>
      )}
    </>
  );
}

export function ColumnHeads({ frame, onUnfold }: { frame: Frame; onUnfold: (column: Column) => void }): ReactNode {
  const { outline, selection, select } = useScreenState();
  return (
    <Band label={<span className="self-end pb-0.5 leading-3.5">turn</span>} height={SIZES.head}>
      {listCells(frame.drawn).map((columnIndex) => {
        const column = frame.grid.columns[columnIndex];
        const request = outline.view.requests[column?.requestIndexes[0] ?? -1];
        if (!column || !request) return null;
        const [first] = column.requestIndexes;
        const isFolded = isFold(column);
        const isSelected = first === selection.requestIndex;
        const name = isFolded
          ? `Unfold ${nameTurnRange(outline, first, column.requestIndexes.at(-1) ?? first)}, where nothing new happens`
          : describeRequest(request);
        return (
          <button
            key={first}
            type="button"
            tabIndex={-1}
            title={name}
            aria-label={name}
            aria-current={isSelected}
            style={getCellBox(frame, columnIndex)}
            className={joinClasses(HEAD_CLASSES, "hover:bg-ink/5", isSelected ? "font-bold text-accent" : "text-muted")}
            onClick={() => (isFolded ? onUnfold(column) : select(pointAtRequest(first)))}
          >
            {isFolded ? (
              <>
                <Ellipsis aria-hidden className="size-3.5" />
                <span className="text-[10px]">+{column.requestIndexes.length}</span>
              </>
            ) : (
              <RequestHead request={request} />
            )}
          </button>
        );
      })}
    </Band>
  );
}
