import type { UseQueryResult } from "@tanstack/react-query";
import type { ApiToken } from "@/lib/server/team/api-tokens";
import type { IssuedLink } from "@/lib/server/team/invitation-store";
import type { PendingInvitation } from "@/lib/server/team/invitations";
import type { Member } from "@/lib/server/team/members";
import { apiSend } from "./api";
import { type FormValues, type Mutation, useChange, useResource } from "./resource";

export type { Member };

const MEMBERS = "/api/team/members";
const INVITATIONS = "/api/team/invitations";
const TOKENS = "/api/tokens";

export function useMembers(): {
  members: UseQueryResult<{ members: Member[] }>;
  setRole: Mutation<void, { id: string; role: string }>;
  remove: Mutation<void, string>;
  reset: Mutation<IssuedLink, Member>;
} {
  return {
    members: useResource(MEMBERS),
    setRole: useChange(({ id, role }) => apiSend("PATCH", `${MEMBERS}/${id}`, { role })),
    remove: useChange((id) => apiSend("DELETE", `${MEMBERS}/${id}`)),
    reset: useChange(({ id }) => apiSend("POST", `${MEMBERS}/${id}/reset`)),
  };
}

export function useInvitations(): {
  invitations: UseQueryResult<{ invitations: PendingInvitation[] }>;
  invite: Mutation<IssuedLink, FormValues>;
  withdraw: Mutation<void, string>;
} {
  return {
    invitations: useResource(INVITATIONS),
    invite: useChange((values) => apiSend("POST", INVITATIONS, values)),
    withdraw: useChange((id) => apiSend("DELETE", `${INVITATIONS}/${id}`)),
  };
}

export function useTokens(): {
  tokens: UseQueryResult<{ tokens: ApiToken[] }>;
  create: Mutation<{ id: string; token: string }, FormValues>;
  revoke: Mutation<void, string>;
} {
  return {
    tokens: useResource(TOKENS),
    create: useChange((values) => apiSend("POST", TOKENS, values)),
    revoke: useChange((id) => apiSend("DELETE", `${TOKENS}/${id}`)),
  };
}
