"use client";

import type { ReactNode } from "react";
import { ShareList } from "@/components/share/share-list";
import { CodeBlock } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { Loaded } from "@/components/ui/states";
import { useMe } from "@/lib/client/sign-in";
import { AlertsPanel } from "./alerts-panel";
import { InvitationsPanel } from "./invitations-panel";
import { MembersPanel } from "./members-panel";
import { PasswordPanel } from "./password-panel";
import { TokensPanel } from "./tokens-panel";

function LocalModePanel(): ReactNode {
  return (
    <Panel title="Team" description="This server has no sign-in, and only this machine can reach it.">
      <div className="flex flex-col gap-2 px-3 pb-3">
        <p>To open it to a team, restart it like this and follow the link that it prints. Your sessions stay.</p>
        <CodeBlock code="prefixscope serve --team --host 0.0.0.0" />
      </div>
    </Panel>
  );
}

export function Settings(): ReactNode {
  return (
    <div className="mx-auto flex w-full max-w-3xl flex-col gap-4 px-3 py-5">
      <h1 className="font-semibold text-lg">Settings</h1>
      <Loaded query={useMe()}>
        {({ mode, user }) => (
          <>
            {mode === "local" && <LocalModePanel />}
            {user && <MembersPanel self={user} />}
            {user?.role === "admin" && <InvitationsPanel />}
            {user && <TokensPanel />}
            {(mode === "local" || user?.role === "admin") && <AlertsPanel />}
            <Panel title="Share links" description="Every link that still works. Whoever has a link needs no account.">
              <ShareList />
            </Panel>
            {user?.hasPassword && <PasswordPanel />}
          </>
        )}
      </Loaded>
    </div>
  );
}
