"use client";

import { ClipboardPaste, FileUp, FolderUp } from "lucide-react";
import { type ChangeEvent, type ReactNode, useRef } from "react";
import { Button } from "@/components/ui/button";
import { listPickedFiles } from "@/lib/client/chosen-files";
import { useImporting } from "./import-area";

export function ImportButtons(): ReactNode {
  const { addFiles, openPasteDialog } = useImporting();
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);

  function onPicked({ target }: ChangeEvent<HTMLInputElement>): void {
    addFiles(listPickedFiles(target.files ?? []));
    // Otherwise picking the same file again fires no change event.
    target.value = "";
  }

  return (
    <>
      <Button variant="primary" onClick={() => files.current?.click()}>
        <FileUp /> Choose files
      </Button>
      <Button onClick={() => folder.current?.click()}>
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
