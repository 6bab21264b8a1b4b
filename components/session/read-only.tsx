import { Eye } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import type { ShareLevel } from "@/lib/base/vocabulary";

const LEVEL_NOTES: Record<ShareLevel, string> = {
  structure: "no text from the log",
  edits: "changed passages only",
  full: "with the log's text",
};

/** Says how much of the log a share link or a report file shows. */
export function ReadOnly({ level, children }: { level: ShareLevel; children?: ReactNode }): ReactNode {
  return (
    <p className="flex flex-wrap items-center gap-x-2 text-muted text-xs">
      <Badge>
        <Eye aria-hidden /> Read-only: {LEVEL_NOTES[level]}
      </Badge>
      {children && <span>{children}</span>}
    </p>
  );
}
