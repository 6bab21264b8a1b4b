"use client";

import { type ReactNode, useState } from "react";
import { ExportButton } from "@/components/share/export-button";
import { ShareButton } from "@/components/share/share-button";
import { AnalysisFailureText } from "@/components/shell/status-badge";
import { Notice } from "@/components/ui/notice";
import { ErrorState, LoadingState } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { ApiError } from "@/lib/client/api";
import { useOpenSession } from "@/lib/client/session-data";
import { createServerReader, type OpenSession, type SessionSource } from "@/lib/client/session-reader";
import { Gone } from "./gone";
import { ReadOnly } from "./read-only";
import { SessionScreen } from "./session-screen";

const isGone = (error: Error | null): boolean => error instanceof ApiError && error.status === 404;

function Actions({ session: { id, level, expiresAt } }: { session: OpenSession }): ReactNode {
  if (level) {
    return (
      <ReadOnly level={level}>
        {expiresAt && (
          <>
            until <Time at={expiresAt} />
          </>
        )}
      </ReadOnly>
    );
  }
  return (
    id && (
      <div className="flex gap-2">
        <ShareButton sessionId={id} />
        <ExportButton sessionId={id} />
      </div>
    )
  );
}

/** Loads a session from the server and shows it, to a member or, read-only, to someone with a share link. */
export function Workbench({ source }: { source: SessionSource }): ReactNode {
  const [reader] = useState(() => createServerReader(source));
  const { view, watchError, analysisFailure } = useOpenSession(reader);
  if (isGone(watchError) || isGone(view.error)) return <Gone kind={source.kind} />;
  const failure = analysisFailure && (
    <Notice tone="risk">
      The session list, the overview and alerts have no result for this session. <AnalysisFailureText failure={analysisFailure} />
    </Notice>
  );
  if (view.data) {
    const notice = watchError ? (
      <Notice tone="risk">The server is not answering, so new turns do not show. Trying again.</Notice>
    ) : (
      failure
    );
    return <SessionScreen reader={reader} logged={view.data} actions={<Actions session={view.data} />} notice={notice} />;
  }
  if (!view.error) return <LoadingState label="Opening the session" />;
  return (
    <>
      <h1 className="sr-only">Session</h1>
      <ErrorState title="The session could not be opened" error={view.error} onRetry={view.refetch} />
      {failure && <div className="mx-auto max-w-xl px-4">{failure}</div>}
    </>
  );
}
