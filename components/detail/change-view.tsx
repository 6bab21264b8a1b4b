import type { ReactNode } from "react";
import { MediaList } from "@/components/session/media-list";
import { Badge } from "@/components/ui/badge";
import { joinClasses } from "@/components/ui/classes";
import { Code, Prose } from "@/components/ui/code-block";
import { formatCount } from "@/lib/base/words";
import type { Segment, ShownChange } from "@/lib/protocol/results";
import { chooseSignLevel, pickSideSegments, type SignLevel, splitAtInvisibles } from "@/lib/view/diff-sides";

/** Draws signs for invisible characters. The signs come from CSS, so that copied text stays exact. */
function Revealed({ text, signed }: { text: string; signed: SignLevel }): ReactNode {
  return [...splitAtInvisibles(text, signed).entries()].map(([index, { text, sign }]) =>
    sign === null ? (
      text
    ) : (
      <span key={index} data-sign={sign} className="before:content-[attr(data-sign)]">
        <span className={text === "\n" ? undefined : "text-[0px] leading-0 [unicode-bidi:isolate]"}>{text}</span>
      </span>
    ),
  );
}

function SegmentView({ segment, signed }: { segment: Segment; signed: SignLevel }): ReactNode {
  switch (segment.kind) {
    case "same":
      return <bdi>{segment.text}</bdi>;
    case "key":
      return <bdi className="font-semibold">{segment.text}</bdi>;
    case "removed":
      return (
        <del className="rounded-xs bg-break-soft text-break decoration-break/40">
          <Revealed text={segment.text} signed={signed} />
        </del>
      );
    case "added":
      return (
        <ins className="rounded-xs bg-ok-soft text-ok decoration-ok/40 underline-offset-3">
          <Revealed text={segment.text} signed={signed} />
        </ins>
      );
    case "folded":
    case "cut":
      return (
        <span className="mx-1 inline-block select-none rounded bg-subtle px-1.5 font-sans text-[11px] text-muted leading-4">
          ⋯ {formatCount(segment.omitted, segment.kind === "cut" ? "more character" : "unchanged character")}
        </span>
      );
  }
}

function Side({ change, side, title }: { change: ShownChange; side: "removed" | "added"; title: string }): ReactNode {
  const segments = pickSideSegments(change.segments, side);
  const media = change.media?.[side === "removed" ? "before" : "after"] ?? [];
  const place = change.move?.[side === "removed" ? "from" : "to"];
  return (
    <div className="min-w-0 px-2.5 py-1.5">
      <p className="text-[11px] text-muted">{title}</p>
      {place && (
        <p className="wrap-anywhere text-xs leading-5">
          At <Code>{place}</Code>
        </p>
      )}
      <MediaList media={media} />
      {segments.length + media.length === 0 ? (
        !place && <p className="text-muted text-xs italic leading-5">Not there</p>
      ) : (
        <pre className="wrap-anywhere whitespace-pre-wrap font-mono text-xs leading-5">
          {[...segments.entries()].map(([index, segment]) => (
            <SegmentView key={index} segment={segment} signed={chooseSignLevel(change, segment)} />
          ))}
        </pre>
      )}
    </div>
  );
}

/** Returns the grid classes for the two sides. The empty side of an addition or a removal gets less room. */
function chooseColumnClasses(kind: ShownChange["kind"], first: "removed" | "added"): string {
  if (kind === "changed" || kind === "moved") return "sm:grid-cols-2";
  return kind === first ? "sm:grid-cols-[3fr_1fr]" : "sm:grid-cols-[1fr_3fr]";
}

interface ChangeViewProps {
  change: ShownChange;
  before: string;
  after: string;
  laterFirst: boolean;
}

/** Shows one change: its path, then a side-by-side word diff. */
export function ChangeView({ change, before, after, laterFirst }: ChangeViewProps): ReactNode {
  const sides = laterFirst ? (["added", "removed"] as const) : (["removed", "added"] as const);
  return (
    <figure className="overflow-hidden rounded-md border">
      <figcaption className="wrap-anywhere flex flex-wrap items-center gap-x-2 bg-subtle px-2.5 py-1 text-xs">
        <code className="font-mono font-semibold">{change.move ? `${change.move.from} → ${change.move.to}` : change.path}</code>
        <Badge className="border bg-surface!">{change.kind}</Badge>
        <span className="text-muted">
          <Prose text={change.label} />
        </span>
      </figcaption>
      {(change.segments.length > 0 || change.media || change.move) && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable box must be focusable.
        <div tabIndex={0} className="max-h-96 overflow-y-auto border-t -outline-offset-2">
          <div className={joinClasses("grid max-sm:divide-y sm:divide-x", chooseColumnClasses(change.kind, sides[0]))}>
            {sides.map((side) => (
              <Side key={side} change={change} side={side} title={side === "removed" ? before : after} />
            ))}
          </div>
        </div>
      )}
    </figure>
  );
}
