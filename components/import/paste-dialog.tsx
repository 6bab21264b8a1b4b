"use client";

import { type ClipboardEvent, type ReactNode, useMemo } from "react";
import { Button } from "@/components/ui/button";
import { Code, Prose } from "@/components/ui/code-block";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Textarea } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { formatCount } from "@/lib/base/words";
import type { ErrorExplanation } from "@/lib/model/api-error";
import { getAdviceWithoutLog, readPastedText } from "@/lib/model/pasted-text";
import { Terms } from "./terms";

/** Longer text is kept but not shown, because a text field takes seconds to lay out megabytes. */
const MAX_SHOWN_LENGTH = 100_000;

interface PasteDialogProps {
  text: string;
  /** Null closes the dialog. */
  onChange: (text: string | null) => void;
  onImport: (text: string) => void;
}

export function PasteDialog({ text, onChange, onImport }: PasteDialogProps): ReactNode {
  const { explanation, holdsRequest } = useMemo(() => readPastedText(text), [text]);
  const isLong = text.length > MAX_SHOWN_LENGTH;

  function takeLongText(event: ClipboardEvent<HTMLTextAreaElement>): void {
    const pasted = event.clipboardData.getData("text/plain");
    if (pasted.length <= MAX_SHOWN_LENGTH) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    onChange(value.slice(0, selectionStart) + pasted + value.slice(selectionEnd));
  }

  function importText(): void {
    onImport(text);
    onChange(null);
  }

  return (
    <Dialog
      wide
      open
      onOpenChange={() => onChange(null)}
      title="Paste a log or an error"
      description="An error from the API is explained here, and is not stored."
    >
      {isLong ? (
        <Notice>{formatCount(text.length, "character")} pasted.</Notice>
      ) : (
        <Textarea
          aria-label="Log or error message"
          rows={explanation ? 5 : 9}
          spellCheck={false}
          className="font-mono text-xs"
          placeholder="messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation…"
          value={text}
          onChange={({ target }) => onChange(target.value)}
          onPaste={takeLongText}
        />
      )}
      <div aria-live="polite" className="empty:-mt-3">
        {explanation && <Explanation {...explanation} />}
      </div>
      <DialogActions>
        {isLong && (
          <Button once onClick={() => onChange("")}>
            Clear
          </Button>
        )}
        <Button
          once
          autoFocus={isLong}
          variant={explanation && !holdsRequest ? "secondary" : "primary"}
          disabled={text.trim() === ""}
          onClick={importText}
        >
          Import as a log
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function Explanation(error: ErrorExplanation): ReactNode {
  const { title, meaning, remedy, path, hint } = error;
  return (
    <section aria-label="Explanation" className="rounded-md border p-3">
      <h3 className="font-semibold text-base">
        <Prose text={title} />
      </h3>
      <Terms
        className="mt-2 gap-y-1.5"
        terms={{
          "What it means": <Prose text={meaning} />,
          "Block named": path && <Code>{path}</Code>,
          "The API adds": hint && <Prose text={hint} />,
          "What to do": <Prose text={remedy} />,
          ...getAdviceWithoutLog(error),
        }}
      />
    </section>
  );
}
