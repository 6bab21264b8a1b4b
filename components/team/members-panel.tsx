"use client";

import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import { apiSend } from "@/lib/client/api";
import { useChange, useResource } from "@/lib/client/resource";
import type { IssuedLink } from "@/lib/server/team/invitation-store";
import type { Member } from "@/lib/server/team/members";
import { ConfirmButton } from "./confirm-button";
import { Failure } from "./form";
import { Loaded } from "./loaded";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

const MEMBERS = "/api/team/members";

export function MembersPanel({ self }: { self: Member }): ReactNode {
  const members = useResource<{ members: Member[] }>(MEMBERS);
  const change = useChange(({ id, role }: { id: string; role?: string }) =>
    role ? apiSend("PATCH", `${MEMBERS}/${id}`, { role }) : apiSend("DELETE", `${MEMBERS}/${id}`),
  );
  const reset = useChange(({ id }: Member) => apiSend<IssuedLink>("POST", `${MEMBERS}/${id}/reset`));

  function controls(member: Member): ReactNode {
    if (self.role !== "admin" || member.id === self.id) return <Badge>{member.role === "admin" ? "Admin" : "Member"}</Badge>;
    return (
      <>
        <ConfirmButton
          action="Reset password"
          subject={`of ${member.email}`}
          consequence="Their password and sign-ins end at once. You get a one-time link to send them."
          onConfirm={() => reset.mutate(member)}
        />
        <ConfirmButton
          action="Remove"
          subject={member.email}
          consequence="Their sign-ins, API tokens and share links end at once. What they uploaded stays."
          onConfirm={() => change.mutate({ id: member.id })}
        />
        <Select
          aria-label={`Role of ${member.email}`}
          value={member.role}
          onChange={(event) => change.mutate({ id: member.id, role: event.target.value })}
        >
          <option value="member">Member</option>
          <option value="admin">Admin</option>
        </Select>
      </>
    );
  }

  return (
    <Panel title="Members" description="Everyone sees every session. Its uploader or an admin can delete it.">
      <div className="flex flex-col gap-2 px-3 pb-3 empty:hidden">
        <Failure of={change} />
        <Failure of={reset} />
        {reset.data && (
          <ShownOnce label="Password link" value={reset.data.url}>
            Send it to {reset.variables.email}. It works for a day.
          </ShownOnce>
        )}
      </div>
      <Loaded query={members}>
        {(data) => (
          <Rows label="Members">
            {data.members.map((member) => (
              <Row key={member.id} title={member.id === self.id ? `${member.name} (you)` : member.name} detail={member.email}>
                {controls(member)}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
