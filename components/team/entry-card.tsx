"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { useMe } from "@/lib/client/me";
import { useSingleSignOn } from "@/lib/client/sign-in";
import { Failure } from "./form";

export function EntryCard({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="px-3 py-[8vh]">
      <div className="panel mx-auto flex max-w-sm flex-col gap-3 p-5">
        <h1 className="font-semibold text-lg">{title}</h1>
        {children}
      </div>
    </div>
  );
}

/** Shows nothing on a server without OIDC. */
export function SingleSignOn(body: { next?: string; invitation?: string }): ReactNode {
  const name = useMe().data?.oidcName;
  const start = useSingleSignOn(body);
  if (!name) return null;
  return (
    <>
      <Button disabled={start.isPending} onClick={() => start.mutate()}>
        Continue with {name}
      </Button>
      <Failure of={start} />
      <p className="text-center text-muted text-xs">or with a password</p>
    </>
  );
}
