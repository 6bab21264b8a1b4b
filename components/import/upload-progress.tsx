"use client";

import type { ReactNode } from "react";
import { Spinner } from "@/components/ui/states";
import { counted } from "@/lib/base/words";
import { useUploadProgress } from "@/lib/client/upload";
import type { QueuedUpload } from "@/lib/client/upload-queue";

function formatSize(bytes: number): string {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

export function UploadProgress({ id, label, totalBytes }: QueuedUpload): ReactNode {
  const { bytes, requests, stored } = useUploadProgress(id);
  const readBytes = Math.min(bytes, totalBytes);
  return (
    <div className="flex min-h-7 flex-wrap items-center gap-x-2">
      <Spinner />
      <span role="status" className="max-w-full truncate font-medium">
        {stored ? `Stored ${label}, now analysing it` : `Importing ${label}`}
      </span>
      {!stored && (
        <>
          <progress aria-label="Bytes read" max={totalBytes} value={readBytes} className="mx-1 h-3 w-40" />
          <span className="text-muted tabular-nums">
            {formatSize(readBytes)} of {formatSize(totalBytes)} · {counted(requests, "request")} found
          </span>
        </>
      )}
    </div>
  );
}
