import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { RawPane } from "@/components/detail/raw-pane";
import { Answer, useAllows, Withheld } from "@/components/session/answer";
import { ConversationPicker } from "@/components/session/conversation-picker";
import { RequestPicker } from "@/components/session/request-picker";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { laneOf } from "@/lib/view/timeline/outline";
import { landOn } from "@/lib/view/timeline/selection";
import { Transcript } from "./transcript";

/** The message that a path such as `messages.12.content.0` leads into, or the top for any other path. */
function messageIndexOf(path: string | null | undefined): number {
  return Number(/^messages\.(\d+)/.exec(path ?? "")?.[1] ?? 0);
}

/** It opens at the selected edit or block. Only the request's own detail says where in it a block stands. */
function TranscriptAtSelection(): ReactNode {
  const { session, selection } = useScreenState();
  const { requestIndex, blockIndex, editIndex } = selection;
  const at = (start: number): ReactNode => <Transcript key={`${requestIndex} ${start}`} start={start} />;
  if (blockIndex === null) return at(messageIndexOf(session.edits[editIndex ?? -1]?.path));
  return (
    <Answer query={{ kind: "request", requestIndex }}>
      {({ blocks, messageCount }) =>
        at(
          session.blocks[blockIndex]?.producerIndex === requestIndex
            ? messageCount
            : messageIndexOf(blocks.find((block) => block.blockIndex === blockIndex)?.path),
        )
      }
    </Answer>
  );
}

export function ConversationTab(): ReactNode {
  const { outline, selection, place, select, go } = useScreenState();
  const raw = place.pane === "json";
  if (!useAllows("transcript")) return <Withheld kind="transcript" />;
  return (
    <section aria-label="Transcript" className="panel mx-auto max-w-6xl">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 border-b px-3 py-1.5">
        <ConversationPicker />
        <RequestPicker
          label="As sent at"
          among={laneOf(outline, selection.requestIndex).requestIndexes}
          value={selection.requestIndex}
          onChange={(index) => select(landOn(outline, index))}
        />
        <Button
          variant="ghost"
          size="sm"
          className="ml-auto"
          aria-pressed={raw}
          onClick={() => go({ pane: raw ? "selected" : "json" })}
        >
          <Braces /> Raw JSON
        </Button>
      </div>
      {raw ? (
        <div className="p-3">
          <RawPane />
        </div>
      ) : (
        <TranscriptAtSelection />
      )}
    </section>
  );
}
