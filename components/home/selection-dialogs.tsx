"use client";

import { type FormEvent, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field, Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { pluck } from "@/lib/base/maps";
import { formatCount, formatInteger } from "@/lib/base/words";
import { useDeleteSessions, useTagSessions } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import type { Selected } from "@/lib/client/list-selection";
import { type BulkActionSummary, summariseDeletion, summariseTagging } from "./outcome-words";
import { parseTagText } from "./tag-text";

interface SelectionDialogProps {
  sessions: Selected[];
  onDone: (outcome: BulkActionSummary) => void;
  onClose: () => void;
}

/** Neither dialog can be closed while its request runs. Closing would look like cancelling, and the result would be lost. */

export function TagSelectionDialog({ sessions, onDone, onClose }: SelectionDialogProps): ReactNode {
  const [added, setAdded] = useState("");
  const [removed, setRemoved] = useState("");
  const { mutate, isPending, error } = useTagSessions();
  const addTags = parseTagText(added);
  const removeTags = parseTagText(removed);

  function save(event: FormEvent): void {
    event.preventDefault();
    mutate({ ids: pluck(sessions, "id"), addTags, removeTags }, { onSuccess: (tagging) => onDone(summariseTagging(tagging)) });
  }

  return (
    <Dialog
      open
      onOpenChange={() => isPending || onClose()}
      title={`Tag ${formatCount(sessions.length, "session")}`}
      description="Separate tags with commas. Tags that you do not name stay as they are."
    >
      <form className="flex flex-col gap-3" onSubmit={save}>
        <Field label="Tags to add">
          <Input value={added} onChange={({ target }) => setAdded(target.value)} />
        </Field>
        <Field label="Tags to remove">
          <Input value={removed} onChange={({ target }) => setRemoved(target.value)} />
        </Field>
        {error && <Notice tone="break">{error.message}</Notice>}
        <DialogActions>
          <Button disabled={isPending} onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" variant="primary" disabled={isPending || addTags.length + removeTags.length === 0}>
            {isPending && <Spinner />} Save
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}

export function DeleteSelectionDialog({
  sessions,
  params,
  onDone,
  onClose,
}: SelectionDialogProps & { params: ListParams }): ReactNode {
  const { mutate, isPending, error } = useDeleteSessions(params);
  const deletable = sessions.filter(({ canDelete }) => canDelete).length;
  const kept = sessions.length - deletable;
  const remove = (): void => mutate(pluck(sessions, "id"), { onSuccess: (deletion) => onDone(summariseDeletion(deletion)) });
  return (
    <Dialog
      open
      onOpenChange={() => isPending || onClose()}
      title={`Delete ${formatCount(deletable, "session")}?`}
      description={`${deletable === 1 ? "Its" : "Their"} requests and share links will be removed too. This cannot be undone.`}
    >
      {kept > 0 && (
        <Notice tone="risk">
          {formatInteger(kept)} of the {formatInteger(sessions.length)} selected will be kept: only the uploader or an admin can
          delete a session.
        </Notice>
      )}
      {error && <Notice tone="break">{error.message} Some sessions may have been deleted, so look at the list.</Notice>}
      <DialogActions>
        <Button disabled={isPending} onClick={onClose}>
          Cancel
        </Button>
        <Button variant="danger" disabled={isPending} onClick={remove}>
          {isPending && <Spinner />} Delete
        </Button>
      </DialogActions>
    </Dialog>
  );
}
