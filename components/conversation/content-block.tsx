import { type ReactNode, useState } from "react";
import { SelectLink } from "@/components/detail/select-link";
import { MediaList } from "@/components/session/media-list";
import { Outcome } from "@/components/session/outcome";
import { useScreenState } from "@/components/session/screen-state";
import { joinClasses } from "@/components/ui/classes";
import { capitalise, formatCount, toExcerpt } from "@/lib/base/words";
import type { TranscriptBlock } from "@/lib/protocol/session-detail";
import type { BlockAppearance } from "@/lib/view/timeline/block-state";
import { nameBlocks } from "@/lib/view/timeline/names";
import { pointAtBlock } from "@/lib/view/timeline/selection";

const PREVIEW_SIZE = { characters: 700, lines: 6 };

/** Shows log text as plain text. A long text shows only its start until the user expands it. */
function LogText({ block: { text, omitted }, code }: { block: TranscriptBlock; code?: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  const preview = text.slice(0, PREVIEW_SIZE.characters).split("\n", PREVIEW_SIZE.lines).join("\n");
  const isLong = text.length - preview.length > 80;
  return (
    <div>
      <p className={joinClasses("wrap-anywhere whitespace-pre-wrap", code && "font-mono text-xs")}>
        {isLong && !open ? `${preview.trimEnd()} …` : text}
      </p>
      {omitted > 0 && (open || !isLong) && (
        <p className="text-muted text-xs">
          The text is cut here. Export the session for the remaining {formatCount(omitted, "character")}.
        </p>
      )}
      {isLong && (
        <button type="button" aria-expanded={open} className="link text-xs" onClick={() => setOpen(!open)}>
          {open ? "Show less" : `Show more (${formatCount(text.length + omitted, "character")})`}
        </button>
      )}
    </div>
  );
}

interface ThinkingProps {
  blockIndex: number;
  outcome: BlockAppearance;
  children: ReactNode;
}

export function Thinking({ blockIndex, outcome, children }: ThinkingProps): ReactNode {
  const { outline, selection } = useScreenState();
  const selected = blockIndex === selection.blockIndex;
  return (
    <div
      className={joinClasses("flex flex-col gap-0.5 border-l-2 py-0.5 pl-2.5", selected ? "border-accent" : "border-line-strong")}
    >
      <p className="flex flex-wrap items-center gap-x-2 text-xs">
        <SelectLink to={pointAtBlock(blockIndex, selection.requestIndex)}>
          {capitalise(nameBlocks(outline, [blockIndex]))}
        </SelectLink>
        <Outcome outcome={outcome} />
      </p>
      <div className="text-muted">{children}</div>
    </div>
  );
}

export function ContentBlock({ block }: { block: TranscriptBlock }): ReactNode {
  const { type, name, text, media, thinking } = block;
  if (thinking) {
    const placeholder =
      type === "redacted_thinking" ? "Redacted by the API." : "No text: the reasoning is encrypted in the signature.";
    return (
      <Thinking blockIndex={thinking.blockIndex} outcome={thinking}>
        {text ? <LogText block={block} /> : <p className="italic">{placeholder}</p>}
      </Thinking>
    );
  }
  if (type === "text") return <LogText block={block} />;
  return (
    <div className="rounded-md bg-subtle px-2.5 py-1.5">
      <p className="wrap-anywhere text-[11px] text-muted">
        {type.replaceAll("_", " ")} {name && <span className="font-mono font-semibold text-ink">{name}</span>}
      </p>
      <MediaList media={media} />
      {text && <LogText block={block} code />}
    </div>
  );
}

export function ToolList({ tools }: { tools: TranscriptBlock[] }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="wrap-anywhere">
        {formatCount(tools.length, "tool")}{" "}
        <span className="text-muted">{toExcerpt(tools.flatMap((tool) => tool.name ?? []).join(", "), 200)}</span>
      </summary>
      <div className="mt-1.5 flex flex-col gap-1.5">
        {open && tools.map((tool) => <ContentBlock key={tool.path} block={tool} />)}
      </div>
    </details>
  );
}
