"use client";

import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Field, Input, Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { useWhileListed } from "@/lib/client/resource";
import { useInvitations } from "@/lib/client/team";
import { Failure, Form } from "./form";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

export function InvitationsPanel(): ReactNode {
  const { invitations, invite, withdraw } = useInvitations();
  const created = useWhileListed(invite.data, invitations.data?.invitations);
  return (
    <Panel
      title="Invitations"
      description="A link works once, for one e-mail address, for 7 days. Prefixscope sends no e-mail, so pass the link on yourself."
    >
      <div className="flex flex-col gap-3 px-3 pb-3">
        <Form key={invite.data?.id} onSubmit={invite.mutate} className="grid items-end gap-2 sm:grid-cols-[1fr_auto_auto]">
          <Field label="E-mail">
            <Input name="email" type="email" autoComplete="off" required />
          </Field>
          <Field label="Role">
            <Select name="role">
              <option value="member">Member</option>
              <option value="admin">Admin</option>
            </Select>
          </Field>
          <Button type="submit" disabled={invite.isPending}>
            Create invitation
          </Button>
        </Form>
        <Failure of={invite} />
        <Failure of={withdraw} />
        {created && (
          <ShownOnce label="Invitation link" value={created.url}>
            Send it to {invite.variables?.email}.
          </ShownOnce>
        )}
      </div>
      <Loaded query={invitations}>
        {(data) => (
          <Rows label="Open invitations" empty="No invitation is open.">
            {data.invitations.map(({ id, email, role, expiresAt }) => (
              <Row
                key={id}
                title={email}
                detail={
                  <>
                    As {role}, until <Time at={expiresAt} />
                  </>
                }
              >
                <Button
                  variant="ghost"
                  size="sm"
                  once
                  aria-label={`Withdraw the invitation of ${email}`}
                  onClick={() => withdraw.mutate(id)}
                >
                  Withdraw
                </Button>
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
