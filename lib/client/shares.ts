import type { UseQueryResult } from "@tanstack/react-query";
import type { ShareLevel } from "@/lib/base/vocabulary";
import type { CreatedShare } from "@/lib/server/shares/create-share";
import type { ShareLink } from "@/lib/server/shares/list-shares";
import { apiSend } from "./api";
import { type Mutation, useResource, useResourceMutation } from "./resource";

/** Lists one session's share links, or all links if `sessionId` is left out. */
export function useShares(sessionId?: string): UseQueryResult<{ shares: ShareLink[] }> {
  return useResource(sessionId ? `/api/sessions/${sessionId}/shares` : "/api/shares");
}

/** With `days: null` the link never expires. */
export function useCreateShare(sessionId: string): Mutation<CreatedShare, { level: ShareLevel; days: number | null }> {
  return useResourceMutation(({ level, days }) =>
    apiSend("POST", `/api/sessions/${sessionId}/shares`, { level, expiresAt: days && new Date(Date.now() + days * 86_400_000) }),
  );
}

export function useRevokeShare(): Mutation<void, string> {
  return useResourceMutation((id) => apiSend("DELETE", `/api/shares/${id}`));
}
