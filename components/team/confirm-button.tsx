"use client";

import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";

interface Question {
  action: string;
  /** Follows `action` in the dialog's title: "Remove" + "ada@example.com". */
  subject: string;
  /** What the action revokes, and what it leaves working. */
  consequence: string;
  onConfirm: () => void;
}

type ConfirmDialogProps = Question &
  Pick<ComponentProps<typeof Dialog>, "trigger"> & {
    open: boolean;
    onOpenChange: (open: boolean) => void;
  };

export function ConfirmDialog({ action, subject, consequence, onConfirm, ...dialog }: ConfirmDialogProps): ReactNode {
  function confirm(): void {
    dialog.onOpenChange(false);
    onConfirm();
  }
  return (
    <Dialog title={`${action} ${subject}?`} description={consequence} {...dialog}>
      <DialogActions>
        <Button once onClick={() => dialog.onOpenChange(false)}>
          Cancel
        </Button>
        <Button variant="danger" onClick={confirm}>
          {action}
        </Button>
      </DialogActions>
    </Dialog>
  );
}

export function ConfirmButton(question: Question): ReactNode {
  const [open, setOpen] = useState(false);
  const { action, subject } = question;
  return (
    <ConfirmDialog
      {...question}
      open={open}
      onOpenChange={setOpen}
      trigger={
        <Button variant="ghost" size="sm" once aria-label={`${action} ${subject}`}>
          {action}
        </Button>
      }
    />
  );
}
