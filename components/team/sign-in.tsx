"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { Button } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { Loaded } from "@/components/ui/states";
import { toLocalPath, useMe, useSignIn } from "@/lib/client/sign-in";
import { EntryCard, Failure, Form } from "./form";
import { SingleSignOn } from "./single-sign-on";

export function SignIn(): ReactNode {
  const next = toLocalPath(useSearchParams().get("next"));
  const me = useMe();
  const signIn = useSignIn();
  const isSignedIn = signIn.isSuccess || me.data?.mode === "local" || Boolean(me.data?.user);
  useEffect(() => {
    if (isSignedIn) window.location.replace(next);
  }, [isSignedIn, next]);

  return (
    <EntryCard title="Sign in">
      <Loaded query={me}>
        {({ awaitsFirstAdmin }) =>
          awaitsFirstAdmin ? (
            <Notice>This server has no account yet. Open the one-time link that it printed when it started.</Notice>
          ) : (
            <>
              <SingleSignOn next={next} superseded={!signIn.isIdle} />
              <Form onSubmit={signIn.mutate}>
                <Field label="E-mail">
                  <Input name="email" type="email" autoComplete="username" required autoFocus />
                </Field>
                <Field label="Password">
                  <Input name="password" type="password" autoComplete="current-password" required />
                </Field>
                <Failure of={signIn} />
                <Button type="submit" variant="primary" disabled={signIn.isPending || isSignedIn}>
                  Sign in
                </Button>
              </Form>
              <p className="text-muted text-xs">No account, or a forgotten password? An admin can send you a link.</p>
            </>
          )
        }
      </Loaded>
    </EntryCard>
  );
}
