"use client";

import { usePathname } from "next/navigation";
import { createContext, type ReactNode, use, useState } from "react";
import { isGuestPage } from "@/lib/client/api";
import { isUnderWay, type UploadQueue, useUploadQueue } from "@/lib/client/upload-queue";
import { DropAnywhere } from "./drop-anywhere";
import { PasteDialog } from "./paste-dialog";
import { UploadBar } from "./upload-bar";

interface Importing {
  addFiles: UploadQueue["addFiles"];
  openPasteDialog: () => void;
}

const ImportContext = createContext<Importing | null>(null);

export function useImporting(): Importing {
  const importing = use(ImportContext);
  if (!importing) throw new Error("useImporting needs an ImportArea above it.");
  return importing;
}

/** Holds the upload queue. It wraps every page, so that an upload and its summary survive navigation. */
export function ImportArea({ children }: { children: ReactNode }): ReactNode {
  return isGuestPage(usePathname()) ? children : <MemberArea>{children}</MemberArea>;
}

function MemberArea({ children }: { children: ReactNode }): ReactNode {
  const queue = useUploadQueue();
  const [pasted, setPasted] = useState<string | null>(null);
  const unstoredText = queue.uploads.findLast((upload) => upload.text && !isUnderWay(upload))?.text ?? "";
  return (
    <ImportContext value={{ addFiles: queue.addFiles, openPasteDialog: () => setPasted(unstoredText) }}>
      <UploadBar queue={queue} onEditText={setPasted} />
      {children}
      <DropAnywhere queue={queue} onText={setPasted} />
      {pasted !== null && <PasteDialog text={pasted} onChange={setPasted} onImport={queue.addText} />}
    </ImportContext>
  );
}
