"use client";

import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Panel } from "@/components/ui/panel";
import { useWhileListed } from "@/lib/client/resource";
import { type Member, useMembers } from "@/lib/client/team";
import { ACCESS_EFFECTS } from "@/lib/protocol/access-effects";
import { ConfirmButton } from "./confirm-button";
import { Failure } from "./form";
import { Loaded } from "./loaded";
import { RoleSelect } from "./role-select";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

export function MembersPanel({ self }: { self: Member }): ReactNode {
  const { members, setRole, remove, reset } = useMembers();
  const resetMember = useWhileListed(reset.variables, members.data?.members);

  function renderControls(member: Member): ReactNode {
    if (self.role !== "admin" || member.id === self.id) return <Badge>{member.role === "admin" ? "Admin" : "Member"}</Badge>;
    return (
      <>
        <ConfirmButton
          action="Reset password"
          subject={`of ${member.email}`}
          consequence={`You get a one-time link to send them. ${ACCESS_EFFECTS.resetPassword}`}
          onConfirm={() => reset.mutate(member)}
        />
        <ConfirmButton
          action="Remove"
          subject={member.email}
          consequence={ACCESS_EFFECTS.remove}
          onConfirm={() => remove.mutate(member.id)}
        />
        <RoleSelect member={member} onChange={(role) => setRole.mutate({ id: member.id, role })} />
      </>
    );
  }

  return (
    <Panel title="Members" description="Everyone sees every session. Its uploader or an admin can delete it.">
      <div className="flex flex-col gap-2 px-3 pb-3 empty:hidden">
        <Failure of={setRole} />
        <Failure of={remove} />
        <Failure of={reset} />
        {reset.data && resetMember && (
          <ShownOnce label="Password link" value={reset.data.url}>
            Send it to {resetMember.email}. It works for a day.
          </ShownOnce>
        )}
      </div>
      <Loaded query={members}>
        {(data) => (
          <Rows label="Members">
            {data.members.map((member) => (
              <Row key={member.id} title={member.id === self.id ? `${member.name} (you)` : member.name} detail={member.email}>
                {renderControls(member)}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Panel>
  );
}
