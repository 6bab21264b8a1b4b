import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import { formatInteger, toExcerpt } from "@/lib/base/words";

const MAX_LENGTH = 500;

/** Shows the first of a log's files. A long path is truncated at its start, because runs differ at the end of their paths. */
export function SourceFile({ file, files }: { file: string | null; files: number }): ReactNode {
  if (!file) return null;
  const name = toExcerpt(file.slice(-MAX_LENGTH), MAX_LENGTH);
  return (
    <span title={name} className="flex min-w-0 items-center gap-1">
      <FileText aria-hidden className="size-3 shrink-0" />
      <span dir="rtl" className="truncate">
        <bdi dir="ltr">{name}</bdi>
      </span>
      {files > 1 && <span className="shrink-0">+{formatInteger(files - 1)} more</span>}
    </span>
  );
}
