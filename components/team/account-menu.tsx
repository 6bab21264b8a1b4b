"use client";

import { CircleUser, LogOut, Settings } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button, buttonClass } from "@/components/ui/button";
import { Menu, MenuItem } from "@/components/ui/menu";
import { useMe } from "@/lib/client/me";
import { signOut } from "@/lib/client/sign-in";

export function AccountMenu(): ReactNode {
  const user = useMe().data?.user;
  if (!user) {
    return (
      <Link href="/settings" aria-label="Settings" className={buttonClass({ variant: "ghost", size: "icon" })}>
        <Settings />
      </Link>
    );
  }
  return (
    <Menu
      trigger={
        <Button variant="ghost" size="icon" aria-label="Account">
          <CircleUser />
        </Button>
      }
    >
      <p className="max-w-60 truncate px-2 py-1.5 text-muted text-xs">{user.email}</p>
      <MenuItem asChild>
        <Link href="/settings">
          <Settings />
          Settings
        </Link>
      </MenuItem>
      <MenuItem onSelect={signOut}>
        <LogOut />
        Sign out
      </MenuItem>
    </Menu>
  );
}
