"use client";

import { CircleUser, LogOut, Settings } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button, getButtonClass } from "@/components/ui/button";
import { Dialog, DialogActions } from "@/components/ui/dialog";
import { Menu, MenuItem } from "@/components/ui/menu";
import { useMe, useSignOut } from "@/lib/client/sign-in";
import { Failure } from "./form";

export function AccountMenu(): ReactNode {
  const user = useMe().data?.user;
  const signOut = useSignOut();
  if (!user) {
    return (
      <Link href="/settings" aria-label="Settings" className={getButtonClass({ variant: "ghost", size: "icon" })}>
        <Settings />
      </Link>
    );
  }
  return (
    <>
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
        <MenuItem onSelect={() => signOut.mutate()}>
          <LogOut />
          Sign out
        </MenuItem>
      </Menu>
      <Dialog
        open={signOut.isError}
        onOpenChange={signOut.reset}
        title="You are still signed in"
        description="Signing out failed, so whoever uses this browser next can see every session."
      >
        <Failure of={signOut} />
        <DialogActions>
          <Button variant="primary" once onClick={() => signOut.mutate()}>
            Try again
          </Button>
        </DialogActions>
      </Dialog>
    </>
  );
}
