import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { joinClasses } from "@/components/ui/classes";
import type { Part } from "@/lib/model/api-terms";
import { getEditKind } from "@/lib/view/timeline/legend";
import { describeSelection } from "@/lib/view/timeline/names";
import { pointAtEdit } from "@/lib/view/timeline/selection";
import { listCells } from "@/lib/view/timeline/viewport";
import { Band, type Frame, getCellBox, getCellCentre, getRangeBox, SIZES } from "./frame";
import { Glyph, Stamps } from "./glyphs";

interface PrefixStripProps {
  frame: Frame;
  part: Part;
  litEdits: Set<number>;
}

/** The timeline's line for one part of the prefix (system, tools or messages), with a mark at each request that edited it. */
export function PrefixStrip({ frame, part, litEdits }: PrefixStripProps): ReactNode {
  const { outline, selection, select } = useScreenState();
  const { view, editsAt } = outline;
  const cells = listCells(frame.drawn).map((column) => {
    const requestIndex = frame.grid.columns[column]?.requestIndexes[0] ?? -1;
    return {
      column,
      hasParent: view.requests[requestIndex]?.parentIndex !== undefined,
      isHidden: view.requests[requestIndex]?.hidden?.includes(part) === true,
      edits: (editsAt.get(requestIndex) ?? [])
        .filter((index) => view.edits[index]?.part === part)
        .sort((a, b) => (view.edits[a]?.findingIndex ?? 0) - (view.edits[b]?.findingIndex ?? 0)),
    };
  });
  const unedited = cells.filter(({ hasParent, edits }) => hasParent && edits.length === 0);
  const listCentres = (hidden: boolean): number[] =>
    unedited.flatMap(({ column, isHidden }) => (isHidden === hidden ? getCellCentre(frame, frame.drawn, column) : []));

  return (
    <Band label={part} height={SIZES.row}>
      <svg aria-hidden="true" className="absolute top-0 h-full" style={getRangeBox(frame, frame.drawn)}>
        <Stamps shape={part === "messages" ? "appended" : "unchanged"} xs={listCentres(false)} y={SIZES.row / 2} />
        <Stamps shape="unlogged" xs={listCentres(true)} y={SIZES.row / 2} />
      </svg>
      {cells.map(({ column, edits }) => {
        const [worst] = edits;
        if (worst === undefined) return null;
        // If a cell has several edits, each click selects the next.
        const next = edits[edits.indexOf(selection.editIndex ?? -1) + 1] ?? worst;
        const name = edits.map((index) => describeSelection(outline, pointAtEdit(outline, index))).join("; ");
        const kind = getEditKind(view, worst);
        const isHighlighted = edits.some((index) => litEdits.has(index));
        return (
          <button
            key={column}
            type="button"
            tabIndex={-1}
            title={name}
            aria-label={`${kind === "cache_varies" ? "Difference" : "Edit"} in ${part}: ${name}`}
            aria-pressed={isHighlighted}
            style={getCellBox(frame, column)}
            className={joinClasses(
              "absolute top-0 flex h-full items-center justify-center rounded text-[10px] hover:bg-ink/5",
              isHighlighted && "ring-2 ring-accent ring-inset",
            )}
            onClick={() => select(pointAtEdit(outline, next), { pane: "selected" })}
          >
            <Glyph shape={kind} />
            {edits.length > 1 && edits.length}
          </button>
        );
      })}
    </Band>
  );
}
