import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { RawPane } from "@/components/detail/raw-pane";
import { Answer, useAllows, Withheld } from "@/components/session/answer";
import { ConversationPicker } from "@/components/session/conversation-picker";
import { RequestPicker } from "@/components/session/request-picker";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { getLane } from "@/lib/view/timeline/outline";
import { pointAtEditOrRequest } from "@/lib/view/timeline/selection";
import { Transcript } from "./transcript";

/** Returns 12 for `messages.12.content.0`, and 0 for a path outside `messages`. */
function parseMessageIndex(path: string | null | undefined): number {
  return Number(/^messages\.(\d+)/.exec(path ?? "")?.[1] ?? 0);
}

/** Opens the transcript at the selected edit or block. Finding a block's message takes a query for the request's details. */
function TranscriptAtSelection(): ReactNode {
  const { session, selection } = useScreenState();
  const { requestIndex, blockIndex, editIndex } = selection;
  const openAt = (start: number): ReactNode => <Transcript key={`${requestIndex} ${start}`} start={start} />;
  if (blockIndex === null) return openAt(parseMessageIndex(session.edits[editIndex ?? -1]?.path));
  return (
    <Answer query={{ kind: "request", requestIndex }}>
      {({ blocks, messageCount }) => {
        // A block that this request produced is in the reply, which follows the last message.
        if (session.blocks[blockIndex]?.producerIndex === requestIndex) return openAt(messageCount);
        return openAt(parseMessageIndex(blocks.find((block) => block.blockIndex === blockIndex)?.path));
      }}
    </Answer>
  );
}

export function ConversationTab(): ReactNode {
  const { outline, selection, place, select, go } = useScreenState();
  const showsRaw = place.pane === "json";
  if (!useAllows("transcript")) return <Withheld kind="transcript" />;
  return (
    <section aria-label="Transcript" className="panel mx-auto max-w-6xl">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 border-b px-3 py-1.5">
        <ConversationPicker />
        <RequestPicker
          label="As sent at"
          among={getLane(outline, selection.requestIndex).requestIndexes}
          value={selection.requestIndex}
          onChange={(index) => select(pointAtEditOrRequest(outline, index))}
        />
        <Button
          variant="ghost"
          size="sm"
          className="ml-auto"
          aria-pressed={showsRaw}
          onClick={() => go({ pane: showsRaw ? "selected" : "json" })}
        >
          <Braces /> Raw JSON
        </Button>
      </div>
      {showsRaw ? (
        <div className="p-3">
          <RawPane />
        </div>
      ) : (
        <TranscriptAtSelection />
      )}
    </section>
  );
}
