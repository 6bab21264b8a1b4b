"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { Button } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { useMe } from "@/lib/client/me";
import { pathOnThisServer, useSignIn } from "@/lib/client/sign-in";
import { EntryCard, SingleSignOn } from "./entry-card";
import { Failure, Form } from "./form";
import { Loaded } from "./loaded";

/** By code, never by the description in the address, which anyone can write. */
const SIGN_ON_FAILURES = new Map([
  ["not_invited", "That account is not a member. Ask an admin for an invitation, and start from its link."],
  ["wrong_email", "The invitation is for another e-mail address than the one that you signed in with."],
  ["link_gone", "The invitation was used, was withdrawn or has expired. Ask an admin for a new one."],
  ["account_not_linked", "The provider has not verified that e-mail address. Sign in with your password."],
  ["access_denied", "The provider did not let you in."],
]);

export function SignIn(): ReactNode {
  const search = useSearchParams();
  const [next, failure] = [pathOnThisServer(search.get("next")), search.get("error")];
  const me = useMe();
  const signIn = useSignIn();
  const isIn = signIn.isSuccess || me.data?.mode === "local" || Boolean(me.data?.user);
  useEffect(() => {
    if (isIn) window.location.replace(next);
  }, [isIn, next]);

  return (
    <EntryCard title="Sign in">
      {failure && signIn.isIdle && (
        <Notice tone="break">{SIGN_ON_FAILURES.get(failure) ?? "Single sign-on failed. Try again, or tell an admin."}</Notice>
      )}
      <Loaded query={me}>
        {({ awaitsFirstAdmin }) =>
          awaitsFirstAdmin ? (
            <Notice>This server has no account yet. Open the one-time link that it printed when it started.</Notice>
          ) : (
            <>
              <SingleSignOn next={next} />
              <Form onSubmit={signIn.mutate}>
                <Field label="E-mail">
                  <Input name="email" type="email" autoComplete="username" required autoFocus />
                </Field>
                <Field label="Password">
                  <Input name="password" type="password" autoComplete="current-password" required />
                </Field>
                <Failure of={signIn} />
                <Button type="submit" variant="primary" disabled={signIn.isPending || isIn}>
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
