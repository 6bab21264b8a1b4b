"use client";

import { FileUp } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { listPickedFiles, readDroppedFiles } from "@/lib/client/chosen-files";
import { isUnderWay, type UploadQueue } from "@/lib/client/upload-queue";

const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;

/** Imports files that are dropped anywhere on the window, and anything that is pasted outside a field or a dialog. */
export function DropAnywhere({ queue, onText }: { queue: UploadQueue; onText: (text: string) => void }): ReactNode {
  // Every element under the pointer fires its own dragenter and dragleave, so they are counted.
  const [depth, setDepth] = useState(0);

  const onDrop = useEffectEvent((event: DragEvent): void => {
    if (!event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    setDepth(0);
    queue.addFiles(readDroppedFiles(event.dataTransfer));
  });

  const onPaste = useEffectEvent((event: ClipboardEvent): void => {
    const { clipboardData, target } = event;
    if (!clipboardData || (target instanceof Element && target.closest("input, textarea, [role=dialog]"))) return;
    // Otherwise the browser also pastes the text into the field of the dialog that this opens.
    event.preventDefault();
    const text = clipboardData.getData("text/plain");
    if (clipboardData.files.length > 0) queue.addFiles(listPickedFiles(clipboardData.files));
    else if (text.trim() !== "") onText(text);
  });

  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    window.addEventListener("dragenter", (event) => hasFiles(event) && setDepth((count) => count + 1), { signal });
    window.addEventListener("dragleave", () => setDepth((count) => Math.max(0, count - 1)), { signal });
    window.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault(), { signal });
    window.addEventListener("drop", (event) => onDrop(event), { signal });
    window.addEventListener("paste", (event) => onPaste(event), { signal });
    return () => listening.abort();
  }, []);

  if (depth === 0) return null;
  return (
    <div className="pointer-events-none fixed inset-0 z-50 bg-backdrop p-6">
      <div className="flex size-full flex-col items-center justify-center gap-2 rounded-xl border-2 border-accent border-dashed bg-surface/95 font-semibold text-base">
        <FileUp aria-hidden className="size-8 text-accent" />
        {queue.uploads.some(isUnderWay) ? "Drop to import after the running import" : "Drop to import"}
      </div>
    </div>
  );
}
