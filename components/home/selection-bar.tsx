"use client";

import { Tag, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { formatInteger } from "@/lib/base/words";
import { useSessionIds } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import type { ListSelection } from "@/lib/client/list-selection";
import { MAX_SELECTED_SESSIONS } from "@/lib/protocol/selection-limit";
import type { BulkActionSummary } from "./outcome-words";
import { DeleteSelectionDialog, TagSelectionDialog } from "./selection-dialogs";

interface SelectionBarProps {
  selection: ListSelection;
  params: ListParams;
  /** The number of sessions on all pages of the list. */
  total: number;
  onDone: (outcome: BulkActionSummary) => void;
}

/**
 * The actions for ticked sessions. The bar comes before the rows in tab order, but is drawn below them, so that no row moves
 * when it appears.
 */
export function SelectionBar({ selection, params, total, onDone }: SelectionBarProps): ReactNode {
  const [dialog, setDialog] = useState<"tag" | "delete" | null>(null);
  const allIds = useSessionIds();
  const { sessions } = selection;
  const canDeleteAny = sessions.some(({ canDelete }) => canDelete);
  const hasTooMany = sessions.length > MAX_SELECTED_SESSIONS;
  const selectAll = (): void => allIds.mutate(params, { onSuccess: (found) => selection.replace(found.sessions) });
  const dialogProps = { sessions, onDone, onClose: () => setDialog(null) };
  return (
    <section
      aria-label="Selected sessions"
      className="panel sticky bottom-3 z-10 order-last flex flex-wrap items-center gap-2 border-accent px-3 py-2 shadow-lg"
    >
      <p role="status" className="font-medium tabular-nums">
        {formatInteger(sessions.length)} selected
        {hasTooMany && `. At most ${formatInteger(MAX_SELECTED_SESSIONS)} can be changed at a time.`}
      </p>
      {total > 1 && (
        <Button variant="ghost" size="sm" onClick={selectAll}>
          {total > MAX_SELECTED_SESSIONS
            ? `Select the first ${formatInteger(MAX_SELECTED_SESSIONS)}`
            : `Select all ${formatInteger(total)}`}
        </Button>
      )}
      <Button variant="ghost" size="sm" onClick={selection.clear}>
        Select none
      </Button>
      {allIds.error && (
        <p role="alert" className="text-break">
          {allIds.error.message}
        </p>
      )}
      <div className="ml-auto flex items-center gap-2">
        {!canDeleteAny && <p className="text-muted text-xs">Only the uploader or an admin can delete these.</p>}
        <Button size="sm" disabled={hasTooMany} onClick={() => setDialog("tag")}>
          <Tag /> Tag
        </Button>
        <Button size="sm" disabled={hasTooMany || !canDeleteAny} onClick={() => setDialog("delete")}>
          <Trash2 /> Delete
        </Button>
      </div>
      {dialog === "tag" && <TagSelectionDialog {...dialogProps} />}
      {dialog === "delete" && <DeleteSelectionDialog {...dialogProps} params={params} />}
    </section>
  );
}
