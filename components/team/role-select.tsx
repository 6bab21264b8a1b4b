"use client";

import { type ReactNode, useState } from "react";
import { Select } from "@/components/ui/input";
import type { Member } from "@/lib/client/team";
import { ACCESS_EFFECTS } from "@/lib/protocol/access-effects";
import { ConfirmDialog } from "./confirm-button";

/**
 * Asks before a demotion, because that revokes the member's open invitations, and promoting them again does not restore those.
 */
export function RoleSelect({ member, onChange }: { member: Member; onChange: (role: Member["role"]) => void }): ReactNode {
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
