"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { Failure } from "@/components/team/form";
import { Row, Rows } from "@/components/team/rows";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { formatCount } from "@/lib/base/words";
import { useRevokeShare, useShares } from "@/lib/client/shares";
import { LEVEL_LABELS } from "@/lib/protocol/share-levels";

/** Lists one session's share links, or all links if `sessionId` is left out. */
export function ShareList({ sessionId }: { sessionId?: string }): ReactNode {
  const shares = useShares(sessionId);
  const revoke = useRevokeShare();
  return (
    <Loaded query={shares}>
      {(data) => (
        <>
          <Failure of={revoke} />
          <Rows label="Share links" empty="There are no links.">
            {data.shares.map((share) => (
              <Row
                key={share.id}
                title={
                  <>
                    <Badge tone={share.level === "full" ? "risk" : "neutral"}>{LEVEL_LABELS[share.level]}</Badge>
                    {sessionId ? (
                      formatCount(share.requests, "request")
                    ) : (
                      <Link href={`/sessions/${share.sessionId}`} prefetch={false} className="link">
                        {share.sessionTitle || "Untitled session"}
                      </Link>
                    )}
                  </>
                }
                detail={
                  <>
                    Made {share.createdBy && `by ${share.createdBy} `}on <Time at={share.createdAt} /> ·{" "}
                    {share.expiresAt ? "expires " : "never expires"}
                    {share.expiresAt && <Time at={share.expiresAt} />}
                  </>
                }
              >
                <Button variant="ghost" size="sm" once disabled={revoke.isPending} onClick={() => revoke.mutate(share.id)}>
                  Revoke
                </Button>
              </Row>
            ))}
          </Rows>
        </>
      )}
    </Loaded>
  );
}
