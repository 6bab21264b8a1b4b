"use client";

import { Columns2, Ellipsis, Pencil, Trash2 } from "lucide-react";
import Link from "next/link";
import { type FormEvent, type ReactNode, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Field, Input } from "@/components/ui/input";
import { Menu, MenuItem } from "@/components/ui/menu";
import { Notice } from "@/components/ui/notice";
import { type ListedSession, useDeleteSession, useEditSession } from "@/lib/client/list";
import { diffTags } from "./tag-text";

interface SessionDialogProps {
  session: ListedSession;
  onClose: () => void;
}

function EditDialog({ session, onClose }: SessionDialogProps): ReactNode {
  // `session` keeps updating from the server. Only what differs from this first copy is sent, so that other people's changes
  // survive.
  const [original] = useState(session);
  const [title, setTitle] = useState(original.title);
  const [tags, setTags] = useState(original.tags.join(", "));
  const { mutate, isPending, error } = useEditSession(session.id);

  function save(event: FormEvent): void {
    event.preventDefault();
    const renamed = title === original.title ? {} : { title: title.trim() || null };
    mutate({ ...renamed, ...diffTags(original.tags, tags) }, { onSuccess: onClose });
  }

  return (
    <Dialog open onOpenChange={onClose} title="Rename and tag">
      <form className="flex flex-col gap-3" onSubmit={save}>
        <Field label="Title" hint="Leave it empty to take the title from the log.">
          <Input value={title} onChange={({ target }) => setTitle(target.value)} />
        </Field>
        <Field label="Tags" hint="Separate them with commas.">
          <Input value={tags} onChange={({ target }) => setTags(target.value)} />
        </Field>
        {error && <Notice tone="break">{error.message}</Notice>}
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={isPending}>
            Save
          </Button>
        </DialogActions>
      </form>
    </Dialog>
  );
}

function DeleteDialog({ session, onClose, onDeleted }: SessionDialogProps & { onDeleted: () => void }): ReactNode {
  const { mutate, isPending, error } = useDeleteSession(session.id);
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title="Delete this session?"
      description={`“${session.title}”, its requests and its share links will be removed. This cannot be undone.`}
    >
      {error && <Notice tone="break">{error.message}</Notice>}
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="danger" disabled={isPending} onClick={() => mutate(undefined, { onSuccess: onDeleted })}>
          Delete
        </Button>
      </DialogActions>
    </Dialog>
  );
}

export function SessionActions({ session, onDeleted }: { session: ListedSession; onDeleted: () => void }): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "delete" | null>(null);
  const trigger = useRef<HTMLButtonElement>(null);
  function close(): void {
    setDialog(null);
    // The menu item that opened the dialog is gone, so the focus returns to the menu's button.
    requestAnimationFrame(() => trigger.current?.focus());
  }
  return (
    <>
      <Menu
        trigger={
          <Button ref={trigger} variant="ghost" size="icon" aria-label={`Actions for ${session.title}`}>
            <Ellipsis />
          </Button>
        }
      >
        <MenuItem onSelect={() => setDialog("edit")}>
          <Pencil /> Rename and tag
        </MenuItem>
        <MenuItem asChild>
          <Link href={`/compare?before=${session.id}`}>
            <Columns2 /> Compare with another
          </Link>
        </MenuItem>
        {session.canDelete && (
          <MenuItem onSelect={() => setDialog("delete")}>
            <Trash2 /> Delete
          </MenuItem>
        )}
      </Menu>
      {dialog === "edit" && <EditDialog session={session} onClose={close} />}
      {dialog === "delete" && (
        <DeleteDialog
          session={session}
          onClose={close}
          onDeleted={() => {
            close();
            onDeleted();
          }}
        />
      )}
    </>
  );
}
