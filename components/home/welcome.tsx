import type { ReactNode } from "react";
import { ImportButtons } from "@/components/import/import-buttons";
import { Panel } from "@/components/ui/panel";
import { CaptureHelp } from "./capture-help";
import { SamplesButton } from "./samples-button";

/** The home page while there are no sessions. */
export function Welcome({ notice }: { notice: ReactNode }): ReactNode {
  return (
    <div className="mx-auto flex w-full max-w-3xl flex-col gap-4 px-3 py-6 sm:py-10">
      {notice}
      <div>
        <h1 className="font-semibold text-2xl tracking-tight">Find the edit that cost Claude its reasoning</h1>
        <p className="mt-2 text-base text-muted">
          Claude's thinking blocks are signed for everything that came before them. If your agent changes the system prompt, the
          tools or an earlier message, the API drops the blocks or answers with a 400 error. Prefixscope shows where that
          happened, what it cost and what to change.
        </p>
      </div>
      <div className="flex flex-col items-center gap-1 rounded-lg border-2 border-line-strong border-dashed bg-surface px-4 py-9 text-center">
        <h2 className="font-semibold text-base">Drop a log, traces or transcripts anywhere</h2>
        <p className="text-muted">Files, a folder or a zip. Or paste a log, or an API error to have it explained.</p>
        <div className="mt-3 flex flex-wrap justify-center gap-2">
          <ImportButtons />
        </div>
      </div>
      <div className="panel flex flex-wrap items-center gap-x-6 gap-y-2 p-3">
        <div className="flex-1 basis-72">
          <h2 className="font-semibold">No log at hand?</h2>
          <p className="text-muted">
            Synthetic runs of a coding agent: healthy, a clock in the prompt, cleared tool results, a model switch, and one broken
            and then fixed.
          </p>
        </div>
        <SamplesButton />
      </div>
      <Panel title="How to capture a log">
        <div className="px-3 pb-3">
          <CaptureHelp />
        </div>
      </Panel>
    </div>
  );
}
