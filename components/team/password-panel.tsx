"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field, Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import { useChangePassword } from "@/lib/client/sign-in";
import { Failure, Form, NewPasswordField } from "./form";

export function PasswordPanel(): ReactNode {
  const change = useChangePassword();
  return (
    <Panel
      title="Password"
      description="Changing it signs you out in every other browser. Your API tokens and share links keep working."
    >
      <Form key={String(change.isSuccess)} onSubmit={change.mutate} className="flex flex-col gap-3 px-3 pb-3">
        <div className="grid gap-2 sm:grid-cols-2">
          <Field label="Current password">
            <Input name="currentPassword" type="password" autoComplete="current-password" required />
          </Field>
          <NewPasswordField name="newPassword" label="New password" />
        </div>
        <Failure of={change} />
        {change.isSuccess && (
          <Notice tone="ok">
            <p role="status">The password is changed.</p>
          </Notice>
        )}
        <Button type="submit" disabled={change.isPending} className="self-start">
          Change password
        </Button>
      </Form>
    </Panel>
  );
}
