"use client";

import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { Panel } from "@/components/ui/panel";
import { Loaded } from "@/components/ui/states";
import { Time } from "@/components/ui/time";
import { formatCount } from "@/lib/base/words";
import { type AlertsState, useAlerts } from "@/lib/client/alerts";
import { Row, Rows } from "./rows";
import { WebhookForm } from "./webhook-form";

const STATES: Record<AlertsState["recent"][number]["state"], { label: string; tone: Tone }> = {
  delivered: { label: "Delivered", tone: "ok" },
  pending: { label: "Waiting", tone: "risk" },
  failed: { label: "Not delivered", tone: "break" },
};

export function AlertsPanel(): ReactNode {
  const alerts = useAlerts();
  return (
    <Panel title="Alerts" description="An alert contains a link and counts, never text from a log.">
      <Loaded query={alerts}>
        {({ webhook, recent }) => (
          <>
            <WebhookForm webhook={webhook} />
            <Rows label="Recent alerts" empty={webhook ? "No alert has been raised yet." : undefined}>
              {recent.map(({ id, message, createdAt, state, attempts, lastFailure }) => (
                <Row
                  key={id}
                  title={message}
                  detail={
                    <>
                      <Time at={createdAt} />
                      {lastFailure && ` · ${formatCount(attempts, "attempt")}. ${lastFailure}`}
                    </>
                  }
                >
                  <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>
                </Row>
              ))}
            </Rows>
          </>
        )}
      </Loaded>
    </Panel>
  );
}
