"use client";

import { Share2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Failure, Form } from "@/components/team/form";
import { ShownOnce } from "@/components/team/shown-once";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Dialog } from "@/components/ui/dialog";
import { Field, Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { useWhileListed } from "@/lib/client/resource";
import { useCreateShare, useShares } from "@/lib/client/shares";
import { useMe } from "@/lib/client/sign-in";
import { ExportActions } from "./export-button";
import { LevelChoice } from "./level-choice";
import { Preview } from "./preview";
import { ShareList } from "./share-list";

const LIFETIMES_IN_DAYS = [1, 7, 30, 90, 365];

const UNREACHABLE = {
  local:
    "Only this machine can reach this server, so a link opens nowhere else. To open it to a team, restart it with `--team --host 0.0.0.0`.",
  team: "This server has no address for other machines, so a link may open only here. Restart it with `--host 0.0.0.0`, or with `PUBLIC_URL` set to the address at which your team reaches it.",
};

function Sharing({ sessionId }: { sessionId: string }): ReactNode {
  const [level, setLevel] = useState<ShareLevel>("structure");
  const me = useMe().data;
  const create = useCreateShare(sessionId);
  const created = useWhileListed(create.data, useShares(sessionId).data?.shares);

  return (
    <>
      <LevelChoice level={level} onChange={setLevel} />
      <Preview sessionId={sessionId} level={level} />
      {me?.thisMachineOnly && (
        <Notice tone="risk">
          <p className="mb-2">
            <Prose text={UNREACHABLE[me.mode]} /> Or send this screen as a report file, which opens anywhere:
          </p>
          <ExportActions sessionId={sessionId} level={level} />
        </Notice>
      )}
      <Form onSubmit={({ days }) => create.mutate({ level, days: days ? Number(days) : null })} className="flex items-end gap-2">
        <Field label="Expires">
          <Select name="days" defaultValue={30}>
            {LIFETIMES_IN_DAYS.map((days) => (
              <option key={days} value={days}>
                In {formatCount(days, "day")}
              </option>
            ))}
            <option value="">Never</option>
          </Select>
        </Field>
        <Button type="submit" variant="primary" disabled={create.isPending}>
          Create link
        </Button>
      </Form>
      <Failure of={create} />
      {/* The link is hidden once another level is chosen, as that level's preview would misrepresent it. */}
      {created?.level === level && (
        <ShownOnce label="Share link" value={created.url + window.location.search}>
          It opens at your current selection.
        </ShownOnce>
      )}
      <div className="-mx-3 -mb-2">
        <h3 className="mb-1 px-3 font-medium">Links to this session</h3>
        <ShareList sessionId={sessionId} />
      </div>
    </>
  );
}

export function ShareButton({ sessionId }: { sessionId: string }): ReactNode {
  return (
    <Dialog
      wide
      title="Share this session"
      description="Anyone with the link sees this screen, read-only, without an account. A link leaves out cache faults that show only beside other sessions."
      trigger={
        <Button>
          <Share2 />
          Share
        </Button>
      }
    >
      <Sharing sessionId={sessionId} />
    </Dialog>
  );
}
