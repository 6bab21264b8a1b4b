import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { identifyCaller } from "./auth/identify";
import type { Caller } from "./caller";
import { PATH_HEADER } from "./guard";

/** Identifies the caller of a page that only members may see. Anyone else is redirected to sign-in, and from there back. */
export async function requirePageCaller(): Promise<Caller> {
  const requestHeaders = await headers();
  const caller = await identifyCaller(requestHeaders);
  if (caller.kind === "local" || caller.kind === "user") return caller;
  const path = requestHeaders.get(PATH_HEADER) ?? "/";
  redirect(path === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: path })}`);
}
