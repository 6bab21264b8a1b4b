"use client";

import { usePathname } from "next/navigation";
import { createContext, type ReactNode, use, useState } from "react";
import { isGuestPage } from "@/lib/client/guest-pages";
import { type Upload, useUpload } from "@/lib/client/upload";
import { DropAnywhere } from "./drop-anywhere";
import { PasteDialog } from "./paste-dialog";
import { UploadBar } from "./upload-bar";

interface Importing {
  upload: Upload;
  openPasteDialog: () => void;
}

const ImportContext = createContext<Importing | null>(null);

export function useImporting(): Importing {
  const importing = use(ImportContext);
  if (!importing) throw new Error("useImporting needs an ImportArea above it.");
  return importing;
}

/** It sits above the pages, so an upload and its summary outlast the move to the session that it opens. */
export function ImportArea({ children }: { children: ReactNode }): ReactNode {
  return isGuestPage(usePathname()) ? children : <MemberArea>{children}</MemberArea>;
}

function MemberArea({ children }: { children: ReactNode }): ReactNode {
  const upload = useUpload();
  const [pasted, setPasted] = useState<string | null>(null);
  return (
    <ImportContext value={{ upload, openPasteDialog: () => setPasted("") }}>
      <UploadBar upload={upload} />
      {children}
      <DropAnywhere upload={upload} onText={setPasted} />
      {pasted !== null && <PasteDialog text={pasted} onChange={setPasted} upload={upload} />}
    </ImportContext>
  );
}
