import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorState, LoadingState } from "@/components/ui/states";
import { useAnswer } from "@/lib/client/session-data";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import { isAllowedAtLevel } from "@/lib/protocol/share-levels";
import { useScreenState } from "./screen-state";

interface AnswerProps<Query extends PaneQuery> {
  query: Query;
  children: (answer: SessionAnswers[Query["kind"]]) => ReactNode;
}

const SUBJECTS: Record<PaneQuery["kind"], string> = {
  request: "a request's details",
  edit: "the changed text",
  block: "the changed text",
  compare: "comparisons between requests",
  transcript: "the conversation's text",
  raw: "the raw JSON",
  repair: "the repaired request",
};

/** Whether the share level lets the user ask this kind of query. A member can ask all. */
export function useAllows(kind: PaneQuery["kind"]): boolean {
  const { level } = useScreenState().session;
  return level === undefined || isAllowedAtLevel(level, kind);
}

function Absent({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex items-center justify-center gap-2 rounded-md border border-dashed px-4 py-6 text-muted">
      <Lock aria-hidden className="size-3.5 shrink-0" />
      {children}
    </p>
  );
}

export function Withheld({ kind }: { kind: PaneQuery["kind"] }): ReactNode {
  const { medium } = useScreenState().reader;
  return <Absent>{`This ${medium} does not include ${SUBJECTS[kind]}. Its owner can share one that does.`}</Absent>;
}

function AnswerLoader<Query extends PaneQuery>({ query, children }: AnswerProps<Query>): ReactNode {
  const { reader, session, secrets } = useScreenState();
  const { data, error, isPlaceholderData, refetch } = useAnswer(reader, session, query, secrets.revealed);
  if (error) return <ErrorState error={error} onRetry={refetch} />;
  if (!data || (isPlaceholderData && !data.answer)) return <LoadingState />;
  if (!data.answer) return <Absent>This report leaves that out to stay small. Import the log into Prefixscope to see it.</Absent>;
  return (
    <div aria-busy={isPlaceholderData} className="min-w-0 aria-busy:opacity-40 aria-busy:transition-opacity aria-busy:delay-200">
      {children(data.answer)}
    </div>
  );
}

/**
 * Runs a pane's query and passes the answer to `children`. Shows a placeholder while loading, on failure, or if the share level
 * forbids the query.
 */
export function Answer<Query extends PaneQuery>(props: AnswerProps<Query>): ReactNode {
  const { kind } = props.query;
  const { revealed } = useScreenState().secrets;
  // Changing the key discards the previous answer, which would otherwise keep a secret on screen while its masked form loads.
  return useAllows(kind) ? <AnswerLoader key={`${kind} ${revealed}`} {...props} /> : <Withheld kind={kind} />;
}
