import { type ReactNode, useMemo } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { joinClasses } from "@/components/ui/classes";
import { STATE_LABELS, STATE_MEANINGS } from "@/lib/view/timeline/block-state";
import { buildLegend, EDIT_LABELS, HEAD_LABELS } from "@/lib/view/timeline/legend";
import type { Lane } from "@/lib/view/timeline/outline";
import { CACHE_NOTES, PART_LABELS } from "@/lib/view/timeline/tokens";
import { BarSwatch } from "./bar-paints";
import { HeadIcon } from "./column-heads";
import { BANDS, DISAGREEMENT, Glyph } from "./glyphs";

function Key({ sign, meaning, children }: { sign: ReactNode; meaning?: string; children: ReactNode }): ReactNode {
  return (
    <li title={meaning} className="flex items-center gap-1">
      {sign}
      {children}
    </li>
  );
}

/** Explains only the symbols that appear in this conversation's timeline. */
export function Legend({ lane }: { lane: Lane }): ReactNode {
  const { outline } = useScreenState();
  const legend = useMemo(() => buildLegend(outline, lane), [outline, lane]);
  return (
    <ul aria-label="Legend" className="flex flex-wrap gap-x-3.5 gap-y-1 border-t px-3 py-1.5 text-[11px] text-muted leading-4">
      {legend.edits.map((kind) => (
        <Key key={kind} sign={<Glyph shape={kind} />}>
          {EDIT_LABELS[kind]}
        </Key>
      ))}
      <Key sign={<Glyph shape="appended" />}>new messages, no edit</Key>
      {legend.hiddenPart && <Key sign={<Glyph shape="unlogged" />}>not in the log, so an edit would not show</Key>}
      {legend.states.map(({ state, source }) => (
        <Key
          key={`${state} ${source}`}
          meaning={STATE_MEANINGS[state]}
          sign={
            <span className={joinClasses("flex", source === "reported" && `px-1 ${BANDS[state]}`)}>
              <Glyph shape={state} bold={source === "reported"} />
            </span>
          }
        >
          {STATE_LABELS[state]}
          {source && (source === "reported" ? ", reported by the API" : ", predicted")}
        </Key>
      ))}
      {legend.disagreement && <Key sign={<span className={`h-3.5 w-5 ${DISAGREEMENT}`} />}>the API contradicts our verdict</Key>}
      {legend.heads.map((mark) => (
        <Key key={mark} sign={<HeadIcon mark={mark} />}>
          {HEAD_LABELS[mark]}
        </Key>
      ))}
      {legend.paidLoss && <Key sign={<span className="size-2.5 bg-break" />}>output of a turn that lost thinking</Key>}
      {legend.cacheParts.map((part) => (
        <Key key={part} sign={<BarSwatch part={part} />}>
          {PART_LABELS[part]}
        </Key>
      ))}
      {legend.cacheNotes.map((note) => (
        <Key key={note} sign={<span className="text-ink">{CACHE_NOTES[note].tag}:</span>}>
          {CACHE_NOTES[note].meaning}
        </Key>
      ))}
    </ul>
  );
}
