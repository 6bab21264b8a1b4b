import { ArrowLeft } from "lucide-react";
import { parseAsIndex, useQueryState } from "nuqs";
import { type ReactNode, useEffect, useMemo } from "react";
import { ReadOnly } from "@/components/session/read-only";
import { SessionScreen } from "@/components/session/session-screen";
import { Brand } from "@/components/shell/brand";
import { ThemeMenu } from "@/components/shell/theme-menu";
import { getButtonClass } from "@/components/ui/button";
import { Code } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { formatCount } from "@/lib/base/words";
import type { ReportFile } from "@/lib/protocol/report-file";
import { FileList } from "./file-list";
import { createFileReader } from "./file-reader";

function Session({ file, index }: { file: ReportFile; index: number }): ReactNode {
  const reader = useMemo(() => createFileReader(file, index), [file, index]);
  const logged = useMemo(() => reader.readView(null), [reader]);
  useEffect(() => void window.scrollTo(0, 0), []);
  return <SessionScreen reader={reader} logged={logged} actions={<ReadOnly level={file.level} />} />;
}

/** The whole page of a report file: its only session, or a list of its sessions and the one that is chosen. */
export function FileScreen({ file }: { file: ReportFile }): ReactNode {
  const [chosen] = useQueryState("session", parseAsIndex);
  const hasSeveral = file.sessions.length > 1;
  const index = hasSeveral ? chosen : 0;
  const isSessionOpen = index !== null && index in file.sessions;
  return (
    <>
      <header className="flex h-11 shrink-0 items-center gap-3 border-b bg-surface px-3 sm:px-5">
        <Brand />
        <span className="text-muted">
          {hasSeveral && isSessionOpen ? `Session ${index + 1} of ${file.sessions.length}` : "Report"}
        </span>
        {hasSeveral && isSessionOpen && (
          <a href="#list" className={getButtonClass({ variant: "ghost", size: "sm" })}>
            <ArrowLeft /> All sessions
          </a>
        )}
        <div className="ml-auto">
          <ThemeMenu initial="system" />
        </div>
      </header>
      <main className="flex min-w-0 flex-1 flex-col">
        {file.problems > 0 && (
          <div className="bg-surface px-3 py-2 sm:px-5">
            <Notice tone="risk">
              Part of the log could not be read ({formatCount(file.problems, "problem")}). This report says nothing about that
              part.
            </Notice>
          </div>
        )}
        {file.leftOut > 0 && (
          <div className="bg-surface px-3 py-2 sm:px-5">
            <Notice tone="risk">
              This report has the worst conversations of a large log, and leaves out {formatCount(file.leftOut, "other")}. To list
              them all, run <Code>prefixscope check --json</Code>.
            </Notice>
          </div>
        )}
        {isSessionOpen ? (
          <Session key={index} file={file} index={index} />
        ) : (
          <FileList file={file} actions={<ReadOnly level={file.level} />} />
        )}
      </main>
    </>
  );
}
