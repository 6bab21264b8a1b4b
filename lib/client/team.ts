import type { UseQueryResult } from "@tanstack/react-query";
import type { ApiToken } from "@/lib/server/team/api-tokens";
import type { IssuedLink } from "@/lib/server/team/invitation-store";
import type { PendingInvitation } from "@/lib/server/team/invitations";
import type { Member } from "@/lib/server/team/members";
import { apiSend } from "./api";
import { type FormValues, type Mutation, useResource, useResourceMutation } from "./resource";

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
    setRole: useResourceMutation(({ id, role }) => apiSend("PATCH", `${MEMBERS}/${id}`, { role })),
    remove: useResourceMutation((id) => apiSend("DELETE", `${MEMBERS}/${id}`)),
    reset: useResourceMutation(({ id }) => apiSend("POST", `${MEMBERS}/${id}/reset`)),
  };
}

export function useInvitations(): {
  invitations: UseQueryResult<{ invitations: PendingInvitation[] }>;
  invite: Mutation<IssuedLink, FormValues>;
  withdraw: Mutation<void, string>;
} {
  return {
    invitations: useResource(INVITATIONS),
    invite: useResourceMutation((values) => apiSend("POST", INVITATIONS, values)),
    withdraw: useResourceMutation((id) => apiSend("DELETE", `${INVITATIONS}/${id}`)),
  };
}

export function useTokens(): {
  tokens: UseQueryResult<{ tokens: ApiToken[] }>;
  create: Mutation<{ id: string; token: string }, FormValues>;
  revoke: Mutation<void, string>;
} {
  return {
    tokens: useResource(TOKENS),
    create: useResourceMutation((values) => apiSend("POST", TOKENS, values)),
    revoke: useResourceMutation((id) => apiSend("DELETE", `${TOKENS}/${id}`)),
  };
}
