import { HydrationBoundary } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { loadFirstAnswers } from "@/components/session/first-answers";
import { Workbench } from "@/components/session/workbench";
import { readPlace } from "@/lib/client/session-place";
import { requirePageCaller } from "@/lib/server/page-caller";
import { prefetch, type SearchParams } from "@/lib/server/prefetch";
import { getSession, getSessionDetail } from "@/lib/server/sessions/get-session";

interface Props {
  params: Promise<{ id: string }>;
  searchParams: SearchParams;
}

export default async function SessionPage({ params, searchParams }: Props): Promise<ReactNode> {
  const [caller, { id }, place] = await Promise.all([requirePageCaller(), params, readPlace(searchParams)]);
  const source = { kind: "session", id } as const;
  const state = await prefetch((keep) =>
    loadFirstAnswers(source, place, {
      keep,
      view: (target) => getSession(caller, id, target),
      answer: (q) => getSessionDetail(caller, id, q),
    }),
  );
  return (
    <HydrationBoundary state={state}>
      <Workbench key={id} source={source} />
    </HydrationBoundary>
  );
}
