"use client";

import { X } from "lucide-react";
import { Dialog as Primitive } from "radix-ui";
import { type ReactNode, useRef } from "react";
import { Button } from "./button";
import { joinClasses } from "./classes";

interface DialogProps {
  title: string;
  description?: ReactNode;
  /** The button that opens the dialog. Without a trigger, pass `open` and `onOpenChange`. */
  trigger?: ReactNode;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
  wide?: boolean;
  children: ReactNode;
}

function isOver(button: Element | null, { clientX: x, clientY: y }: PointerEvent): boolean {
  if (!(button instanceof HTMLButtonElement)) return false;
  const { left, right, top, bottom } = button.getBoundingClientRect();
  return x >= left && x <= right && y >= top && y <= bottom;
}

export function Dialog({ title, description, trigger, open, onOpenChange, wide, children }: DialogProps): ReactNode {
  const opener = useRef<Element | null>(null);
  return (
    <Primitive.Root open={open} onOpenChange={onOpenChange}>
      {trigger && <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>}
      <Primitive.Portal>
        <Primitive.Overlay className="fixed inset-0 z-40 grid items-start justify-items-center overflow-y-auto bg-backdrop p-3 sm:py-[8vh]">
          <Primitive.Content
            className={joinClasses("panel relative w-full min-w-0 p-4 shadow-xl outline-none", wide ? "max-w-3xl" : "max-w-lg")}
            {...(description ? {} : { "aria-describedby": undefined })}
            // Radix restores the focus only to a `trigger`, so remember whichever element opened the dialog.
            onOpenAutoFocus={() => {
              opener.current = document.activeElement;
            }}
            // Otherwise the second click of a double click on the opener would close the dialog again.
            onPointerDownOutside={(event) => isOver(opener.current, event.detail.originalEvent) && event.preventDefault()}
            onCloseAutoFocus={() => opener.current instanceof HTMLElement && opener.current.focus()}
          >
            <Primitive.Title className="wrap-anywhere pr-8 font-semibold text-base">{title}</Primitive.Title>
            {description && (
              <Primitive.Description className="wrap-anywhere mt-1 text-muted">{description}</Primitive.Description>
            )}
            <div className="mt-3 flex flex-col gap-3">{children}</div>
            <Primitive.Close asChild>
              <Button variant="ghost" size="icon" aria-label="Close" className="absolute top-3 right-3">
                <X />
              </Button>
            </Primitive.Close>
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

/** The row of buttons that ends a dialog, with the main one last. */
export function DialogActions({ children }: { children: ReactNode }): ReactNode {
  return <div className="flex flex-wrap justify-end gap-2 pt-1">{children}</div>;
}
