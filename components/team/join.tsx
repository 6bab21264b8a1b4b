"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { Button, getButtonClass } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/input";
import { LoadingState } from "@/components/ui/states";
import { type OpenInvitation, useJoin } from "@/lib/client/sign-in";
import { EntryCard, Failure, Form, NewPasswordField } from "./form";
import { SingleSignOn } from "./single-sign-on";

const LABELS: Record<OpenInvitation["kind"], { title: string; submit: string }> = {
  first_admin: { title: "Create the first admin", submit: "Create account" },
  invite: { title: "Join the team", submit: "Create account" },
  reset: { title: "Choose a new password", submit: "Set password" },
};

export function Join({ token }: { token: string }): ReactNode {
  const { invitation, join } = useJoin(token);
  if (invitation.isPending) return <LoadingState />;
  if (invitation.isError) {
    return (
      <EntryCard title="This link could not be opened">
        <Failure of={invitation} />
        <Link href="/sign-in" className={getButtonClass()}>
          Go to sign-in
        </Link>
      </EntryCard>
    );
  }

  const { kind, email, role } = invitation.data;
  return (
    <EntryCard title={LABELS[kind].title}>
      {kind !== "reset" && (
        <>
          <p className="text-muted">
            {role === "admin" ? "An admin sees every session, and manages members and alerts." : "A member sees every session."}
          </p>
          <SingleSignOn invitation={token} superseded={!join.isIdle} />
        </>
      )}
      <Form onSubmit={join.mutate}>
        <Field label="E-mail">
          <Input
            name="email"
            type="email"
            autoComplete="username"
            required
            defaultValue={email ?? ""}
            readOnly={email !== null}
            className="read-only:bg-subtle"
          />
        </Field>
        {kind !== "reset" && (
          <Field label="Name">
            <Input name="name" autoComplete="name" required maxLength={80} />
          </Field>
        )}
        <NewPasswordField name="password" label="Password" />
        <Failure of={join} />
        <Button type="submit" variant="primary" disabled={join.isPending || join.isSuccess}>
          {LABELS[kind].submit}
        </Button>
      </Form>
    </EntryCard>
  );
}
