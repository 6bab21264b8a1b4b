import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import type { OpenInvitation } from "@/lib/server/team/join";
import { apiGet, apiSend } from "./api";
import type { Change, FormValues } from "./resource";

export type { OpenInvitation };

/** Where to go after sign-in. It comes from the address bar, so anything but a place on this server leads home. */
export function pathOnThisServer(next: string | null): string {
  const base = "http://prefixscope.invalid";
  const url = next !== null && URL.canParse(next, base) ? new URL(next, base) : null;
  return url?.origin === base && !url.pathname.startsWith("//") ? url.pathname + url.search : "/";
}

export function useSignIn(): Change<void, FormValues> {
  return useMutation({ mutationFn: (values) => apiSend("POST", "/api/auth/sign-in", values) });
}

export function useSingleSignOn(body: { next?: string; invitation?: string }): Change<{ url: string }, void> {
  return useMutation({
    mutationFn: () => apiSend<{ url: string }>("POST", "/api/auth/oidc", body),
    onSuccess: ({ url }) => window.location.assign(url),
  });
}

export function useJoin(token: string): { invitation: UseQueryResult<OpenInvitation>; join: Change<void, FormValues> } {
  const path = `/api/auth/join/${encodeURIComponent(token)}`;
  return {
    invitation: useQuery({ queryKey: ["join", token], queryFn: () => apiGet<OpenInvitation>(path), staleTime: Infinity }),
    join: useMutation({ mutationFn: (values) => apiSend("POST", path, values), onSuccess: () => window.location.replace("/") }),
  };
}

export function useChangePassword(): Change<void, FormValues> {
  return useMutation({ mutationFn: (values) => apiSend("POST", "/api/auth/password", values) });
}

/** Ends in a full load, which leaves nothing cached in the page, and shows whether the browser is still signed in. */
export async function signOut(): Promise<void> {
  await apiSend("POST", "/api/auth/sign-out").catch(() => {});
  window.location.assign("/");
}
