"use client";

import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import type { ShareLevel } from "@/lib/model/vocabulary";
import { ExportActions } from "./export-actions";
import { LevelChoice } from "./level-choice";
import { Preview } from "./preview";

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
