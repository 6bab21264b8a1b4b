import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { buttonClass } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { apiGetText } from "@/lib/client/api";
import type { ShareLevel } from "@/lib/model/vocabulary";

export function ExportActions({ sessionId, level }: { sessionId: string; level: ShareLevel }): ReactNode {
  const [summary, file] = [
    `/api/sessions/${sessionId}/summary?level=${level}`,
    `/api/sessions/${sessionId}/export?level=${level}`,
  ];
  return (
    <div className="flex flex-wrap gap-2">
      <CopyButton size="md" label="Copy Markdown summary" text={() => apiGetText(summary)} />
      <a href={summary} download className={buttonClass()}>
        <Download />
        Summary (.md)
      </a>
      <a href={file} download className={buttonClass()}>
        <Download />
        {level === "full" ? "Log (.jsonl)" : "Analysis (.json)"}
      </a>
    </div>
  );
}
