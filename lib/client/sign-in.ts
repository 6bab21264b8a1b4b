import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { OpenInvitation } from "@/lib/server/team/join";
import type { Me } from "@/lib/server/team/me";
import { ApiError, apiGet, apiSend } from "./api";
import { type FormValues, type Mutation, useSingleMutation } from "./resource";

export function useMe(): UseQueryResult<Me> {
  return useQuery({ queryKey: ["me"], queryFn: ({ signal }) => apiGet<Me>("/api/me", signal), staleTime: 60_000 });
}

export type { OpenInvitation };

/**
 * Returns where to go after sign-in. `next` comes from the URL, so anything but a path on this server becomes "/", to prevent an
 * open redirect.
 */
export function toLocalPath(next: string | null): string {
  const base = "http://prefixscope.invalid";
  const url = next !== null && URL.canParse(next, base) ? new URL(next, base) : null;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}

export function useSignIn(): Mutation<void, FormValues> {
  return useSingleMutation({ mutationFn: (values) => apiSend("POST", "/api/auth/sign-in", values) });
}

export function useSingleSignOn(body: {
  next?: string;
  invitation?: string;
  askAgain: boolean;
}): Mutation<{ url: string }, void> {
  return useSingleMutation({
    mutationFn: () => apiSend<{ url: string }>("POST", "/api/auth/oidc", body),
    onSuccess: ({ url }) => window.location.assign(url),
  });
}

export function useJoin(token: string): { invitation: UseQueryResult<OpenInvitation>; join: Mutation<void, FormValues> } {
  const path = `/api/auth/join/${encodeURIComponent(token)}`;
  return {
    invitation: useQuery({ queryKey: ["join", token], queryFn: () => apiGet<OpenInvitation>(path), staleTime: Infinity }),
    join: useSingleMutation({
      mutationFn: (values) => apiSend("POST", path, values),
      onSuccess: () => window.location.replace("/"),
    }),
  };
}

export function useChangePassword(): Mutation<void, FormValues> {
  return useSingleMutation({ mutationFn: (values) => apiSend("POST", "/api/auth/password", values) });
}

/** Signs out and reloads the page, so that no session data stays in memory. */
export function useSignOut(): Mutation<void, void> {
  return useSingleMutation({
    // A 401 means that the user is signed out already.
    mutationFn: () =>
      apiSend("POST", "/api/auth/sign-out").catch((error: unknown) => {
        if (!(error instanceof ApiError && error.status === 401)) throw error;
      }),
    onSuccess: () => window.location.assign("/"),
  });
}
