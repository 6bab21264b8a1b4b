import type { ReactNode } from "react";
import { EditLinks } from "@/components/detail/select-link";
import { useScreenState } from "@/components/session/screen-state";
import { Glyph } from "@/components/timeline/glyphs";
import { capitalise } from "@/lib/base/words";
import type { TranscriptMessage } from "@/lib/protocol/session-detail";
import { getEditKind } from "@/lib/view/timeline/legend";
import { ContentBlock, Thinking, ToolList } from "./content-block";

const TITLES_BY_PATH: Record<string, string> = { tools: "Tools", system: "System prompt" };

export function Message({
  message: { path, clientPath, role, blocks, strippedBlockIndexes },
}: {
  message: TranscriptMessage;
}): ReactNode {
  const { session, outline, selection } = useScreenState();
  const edits = (outline.editsAt.get(selection.requestIndex) ?? []).filter((index) =>
    `${session.edits[index]?.path}.`.startsWith(`${path}.`),
  );
  const title = TITLES_BY_PATH[path] ?? capitalise(role);

  return (
    <article aria-label={path} className="grid gap-x-3 gap-y-1 px-3 py-2 sm:grid-cols-[7rem_minmax(0,1fr)]">
      <header className="wrap-anywhere flex items-baseline gap-x-2 sm:flex-col">
        <h2 className="font-semibold">{title}</h2>
        <code className="font-mono text-[11px] text-muted">{clientPath ?? path}</code>
      </header>
      <div className="flex min-w-0 flex-col gap-1.5">
        {edits.map((index) => (
          <div key={index} className="flex items-center gap-1.5 rounded-md border border-line-strong px-2 py-1">
            <Glyph shape={getEditKind(session, index)} />
            <EditLinks editIndexes={[index]} />
          </div>
        ))}
        {strippedBlockIndexes.map((blockIndex) => (
          <Thinking key={blockIndex} blockIndex={blockIndex} outcome={{ fate: "stripped" }}>
            <p className="text-muted italic">The original reply had this block, and this request leaves it out.</p>
          </Thinking>
        ))}
        {path === "tools" ? <ToolList tools={blocks} /> : blocks.map((block) => <ContentBlock key={block.path} block={block} />)}
      </div>
    </article>
  );
}
