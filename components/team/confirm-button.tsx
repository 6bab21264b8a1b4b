"use client";

import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";

interface ConfirmButtonProps {
  action: string;
  /** Completes the action: "Remove" + "ada@example.com". */
  subject: string;
  consequence: string;
  onConfirm: () => void;
}

export function ConfirmButton({ action, subject, consequence, onConfirm }: ConfirmButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  function confirm(): void {
    setOpen(false);
    onConfirm();
  }
  return (
    <Dialog
      title={`${action} ${subject}?`}
      description={consequence}
      open={open}
      onOpenChange={setOpen}
      trigger={
        <Button variant="ghost" size="sm" aria-label={`${action} ${subject}`}>
          {action}
        </Button>
      }
    >
      <DialogActions>
        <Button onClick={() => setOpen(false)}>Cancel</Button>
        <Button variant="danger" onClick={confirm}>
          {action}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
