"use client";

import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import { type Member, useMembers } from "@/lib/client/team";
import { ConfirmButton } from "./confirm-button";
import { Failure } from "./form";
import { Loaded } from "./loaded";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

export function MembersPanel({ self }: { self: Member }): ReactNode {
  const { members, setRole, remove, reset } = useMembers();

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
          onConfirm={() => remove.mutate(member.id)}
        />
        <Select
          aria-label={`Role of ${member.email}`}
          value={member.role}
          onChange={(event) => setRole.mutate({ id: member.id, role: event.target.value })}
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
        <Failure of={setRole} />
        <Failure of={remove} />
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
