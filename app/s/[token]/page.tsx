import { HydrationBoundary } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { loadFirstAnswers } from "@/components/session/first-answers";
import { Workbench } from "@/components/session/workbench";
import { readPlace } from "@/lib/client/session-place";
import { prefetch, type SearchParams } from "@/lib/server/prefetch";
import { getSharedDetail, openShare } from "@/lib/server/shares/open-share";

interface Props {
  params: Promise<{ token: string }>;
  searchParams: SearchParams;
}

/** Prefetches through the share link's own server functions, so the HTML holds no more than the link's level allows. */
export default async function SharedSessionPage({ params, searchParams }: Props): Promise<ReactNode> {
  const [{ token }, place] = await Promise.all([params, readPlace(searchParams)]);
  const source = { kind: "shared", token } as const;
  const state = await prefetch((keep) =>
    loadFirstAnswers(source, place, {
      keep,
      view: (target) => openShare(token, target),
      answer: (q) => getSharedDetail(token, q),
    }),
  );
  return (
    <HydrationBoundary state={state}>
      <Workbench key={token} source={source} />
    </HydrationBoundary>
  );
}
