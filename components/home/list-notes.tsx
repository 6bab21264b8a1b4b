import type { ReactNode } from "react";
import { Select } from "@/components/ui/input";
import { counted } from "@/lib/base/words";
import type { SessionPage } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import type { BulkActionSummary } from "./outcome-words";
import { RemoveSamples } from "./remove-samples";

interface ListNotesProps {
  list: SessionPage;
  params: ListParams;
  onChange: (changes: Partial<ListParams>) => void;
  onDone: (outcome: BulkActionSummary) => void;
}

const SIDE_CALL_VIEWS = { fold: "folded away", show: "listed too", only: "listed alone" };

/** What the list holds besides real sessions: side calls and samples. */
export function ListNotes({ list: { sideCalls, samples }, params, onChange, onDone }: ListNotesProps): ReactNode {
  const hasSideCalls = sideCalls.folded || params.sideCalls !== "fold";
  if (!hasSideCalls && samples.stored === 0) return null;
  return (
    <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-1.5 border-b px-3 py-1.5 text-muted text-xs">
      {hasSideCalls && (
        <p className="flex flex-wrap items-center gap-2">
          <span title="One request that replays no thinking and shows nothing wrong, such as a summariser's">
            {counted(sideCalls.count, "side call")} of one request:
          </span>
          <Select
            aria-label="Side calls"
            value={params.sideCalls}
            onChange={({ target }) => onChange({ sideCalls: target.value as ListParams["sideCalls"] })}
          >
            {Object.entries(SIDE_CALL_VIEWS).map(([view, name]) => (
              <option key={view} value={view}>
                {name}
              </option>
            ))}
          </Select>
        </p>
      )}
      {samples.stored > 0 && (
        <p className="flex flex-wrap items-center gap-2">
          {counted(samples.stored, "sample")}, kept out of alerts and of your own sessions' figures.
          {samples.removable > 0 ? <RemoveSamples onDone={onDone} /> : " Whoever loaded them, or an admin, can remove them."}
        </p>
      )}
    </div>
  );
}
