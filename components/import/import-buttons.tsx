"use client";

import { ClipboardPaste, FileUp, FolderUp } from "lucide-react";
import { type ChangeEvent, type ReactNode, useRef } from "react";
import { Button } from "@/components/ui/button";
import { pickedFiles } from "@/lib/client/chosen-files";
import { useImporting } from "./import-area";

export function ImportButtons(): ReactNode {
  const { upload, openPasteDialog } = useImporting();
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const busy = upload.state.phase === "running";

  function onPicked({ target }: ChangeEvent<HTMLInputElement>): void {
    upload.start(pickedFiles(target.files ?? []));
    // Else picking the same file again is no change.
    target.value = "";
  }

  return (
    <>
      <Button variant="primary" disabled={busy} onClick={() => files.current?.click()}>
        <FileUp /> Choose files
      </Button>
      <Button disabled={busy} onClick={() => folder.current?.click()}>
        <FolderUp /> Choose a folder
      </Button>
      <Button onClick={openPasteDialog}>
        <ClipboardPaste /> Paste
      </Button>
      <input ref={files} type="file" multiple hidden onChange={onPicked} />
      <input ref={folder} type="file" hidden onChange={onPicked} {...{ webkitdirectory: "" }} />
    </>
  );
}
