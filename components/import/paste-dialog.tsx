"use client";

import type { ClipboardEvent, ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Code, Prose } from "@/components/ui/code-block";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Textarea } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import type { Upload } from "@/lib/client/upload";
import { type ErrorExplanation, explainApiError } from "@/lib/model/api-error";
import { counted } from "@/lib/model/words";
import { Terms } from "./terms";

/** A text field takes seconds to lay out megabytes. */
const MAX_SHOWN_LENGTH = 100_000;

/** A log can hold an error too, but only a log holds a request's `messages`. */
function explanationOf(text: string): ErrorExplanation | null {
  if (text.length > MAX_SHOWN_LENGTH || /\bmessages\\*"\s*:\s*\[/.test(text)) return null;
  const explanation = explainApiError(text);
  return explanation.kind !== "other" || /error|exception|\b400\b/i.test(text) ? explanation : null;
}

interface PasteDialogProps {
  text: string;
  /** Null closes the dialog. */
  onChange: (text: string | null) => void;
  upload: Upload;
}

export function PasteDialog({ text, onChange, upload }: PasteDialogProps): ReactNode {
  const explanation = explanationOf(text);

  function takeLongText(event: ClipboardEvent): void {
    const pasted = event.clipboardData.getData("text/plain");
    if (pasted.length <= MAX_SHOWN_LENGTH) return;
    event.preventDefault();
    onChange(text + pasted);
  }

  function importText(): void {
    upload.start([{ path: "pasted text", file: new Blob([text]) }]);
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
      {text.length > MAX_SHOWN_LENGTH ? (
        <Notice>{counted(text.length, "character")} pasted.</Notice>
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
        <Button
          variant={explanation ? "secondary" : "primary"}
          disabled={text.trim() === "" || upload.state.phase === "running"}
          onClick={importText}
        >
          Import as a log
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function Explanation({ kind, title, meaning, remedy, path, hint }: ErrorExplanation): ReactNode {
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
          "Find the edit": kind === "prefix_mismatch" && "Import a log with this request and the ones before it.",
        }}
      />
    </section>
  );
}
