"use client";

import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Select } from "@/components/ui/input";
import { Panel } from "@/components/ui/panel";
import { Loaded } from "@/components/ui/states";
import { useWhileListed } from "@/lib/client/resource";
import { type Member, useMembers } from "@/lib/client/team";
import { ACCESS_EFFECTS } from "@/lib/protocol/access-effects";
import { ConfirmButton, ConfirmDialog } from "./confirm-button";
import { Failure } from "./form";
import { Row, Rows } from "./rows";
import { ShownOnce } from "./shown-once";

/**
 * Asks before a demotion, because that revokes the member's open invitations, and promoting them again does not restore those.
 */
function RoleSelect({ member, onChange }: { member: Member; onChange: (role: Member["role"]) => void }): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Select
        aria-label={`Role of ${member.email}`}
        value={member.role}
        onChange={({ target }) => (target.value === "admin" ? onChange("admin") : setAsking(true))}
      >
        <option value="member">Member</option>
        <option value="admin">Admin</option>
      </Select>
      <ConfirmDialog
        action="Demote"
        subject={`${member.email} to a member`}
        consequence={ACCESS_EFFECTS.demote}
        open={asking}
        onOpenChange={setAsking}
        onConfirm={() => onChange("member")}
      />
    </>
  );
}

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
