"use client";

import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Failure } from "@/components/team/form";
import { Button, getButtonClass } from "@/components/ui/button";
import { CopyButton } from "@/components/ui/copy-button";
import { Dialog } from "@/components/ui/dialog";
import { Spinner } from "@/components/ui/states";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { apiGetText } from "@/lib/client/api";
import { buildExportPath, useReportDownload } from "@/lib/client/exports";
import { LevelChoice } from "./level-choice";
import { Preview } from "./preview";

export function ExportActions({ sessionId, level }: { sessionId: string; level: ShareLevel }): ReactNode {
  const choice = { sessionId, level, target: useScreenState().session.target };
  const summary = buildExportPath("summary", choice);
  const report = useReportDownload();
  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap gap-2">
        <Button once disabled={report.isPending} onClick={() => report.mutate(choice)}>
          {report.isPending ? <Spinner /> : <Download />}
          Report (.html)
        </Button>
        <CopyButton size="md" label="Copy Markdown summary" text={() => apiGetText(summary)} />
        <a href={summary} download className={getButtonClass()}>
          <Download />
          Summary (.md)
        </a>
        <a href={buildExportPath("export", choice)} download className={getButtonClass()}>
          <Download />
          {level === "full" ? "Log (.jsonl)" : "Analysis (.json)"}
        </a>
      </div>
      {level === "full" && (
        <p className="text-xs">
          <strong className="font-semibold">The log contains secrets unmasked,</strong> such as any key or password in a prompt.
          The report and the summary mask them.
        </p>
      )}
      <Failure of={report} />
    </div>
  );
}

export function ExportButton({ sessionId }: { sessionId: string }): ReactNode {
  const [level, setLevel] = useState<ShareLevel>("structure");
  return (
    <Dialog
      wide
      title="Export this session"
      description="The report is this screen as one file that opens offline. Only the log, at the Full level, can be imported again."
      trigger={
        <Button>
          <Download />
          Export
        </Button>
      }
    >
      <LevelChoice level={level} onChange={setLevel} />
      <Preview sessionId={sessionId} level={level} />
      <ExportActions sessionId={sessionId} level={level} />
    </Dialog>
  );
}
