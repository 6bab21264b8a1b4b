"use client";

import dynamic from "next/dynamic";
import { type ReactNode, useEffect } from "react";
import { ChecksTab } from "@/components/checks/checks-tab";
import { ConversationTab } from "@/components/conversation/conversation-tab";
import { DetailPanes } from "@/components/detail/detail-panes";
import { Timeline } from "@/components/timeline/timeline";
import { Badge } from "@/components/ui/badge";
import { Notice } from "@/components/ui/notice";
import { LoadingState } from "@/components/ui/states";
import { Tab, TabList, TabPanel, Tabs } from "@/components/ui/tabs";
import { type OpenSession, type SessionSource, useOpenSession } from "@/lib/client/session-data";
import { TABS } from "@/lib/client/session-place";
import { capitalised } from "@/lib/model/words";
import { Headline } from "./headline";
import { ScreenStateContext, useNewScreenState } from "./screen-state";
import { Shortcuts } from "./shortcuts";
import { isGone, Unavailable } from "./unavailable";

// The chart library is larger than the rest of the screen together.
const CostTab = dynamic(() => import("@/components/cost/cost-tab").then((module) => module.CostTab), {
  loading: () => <LoadingState />,
});

function Screen({ source, session, offline }: { source: SessionSource; session: OpenSession; offline: boolean }): ReactNode {
  const screen = useNewScreenState(source, session);
  const lints = new Set(session.findings.flatMap(({ severity, label }) => (severity === "lint" ? label : []))).size;
  useEffect(() => {
    document.title = `${session.title} · Prefixscope`;
  }, [session.title]);

  return (
    <ScreenStateContext value={screen}>
      <Tabs value={screen.place.tab} onValueChange={(name) => screen.go({ tab: TABS.find((tab) => tab === name) })}>
        <div className="border-b bg-surface px-3 pt-3 sm:px-5">
          <Headline />
          <div className="mt-1 -mb-px flex items-center justify-between gap-2">
            <TabList aria-label="Views of the session" className="-ml-2.5 border-b-0!">
              {TABS.map((tab) => (
                <Tab key={tab} value={tab}>
                  {capitalised(tab)}
                  {tab === "checks" && lints > 0 && <Badge tone="risk">{lints}</Badge>}
                </Tab>
              ))}
            </TabList>
            <Shortcuts />
          </div>
        </div>
        <div className="flex flex-col gap-3 p-3 sm:px-5">
          {offline && <Notice tone="risk">The server is not answering, so new turns do not show. Trying again.</Notice>}
          <TabPanel value="timeline" className="flex flex-col gap-3 empty:hidden">
            <Timeline />
            <DetailPanes />
          </TabPanel>
          <TabPanel value="cost">
            <CostTab />
          </TabPanel>
          <TabPanel value="conversation">
            <ConversationTab />
          </TabPanel>
          <TabPanel value="checks">
            <ChecksTab />
          </TabPanel>
        </div>
      </Tabs>
    </ScreenStateContext>
  );
}

/** The session screen, for a member or, read-only, for the holder of a share link. */
export function Workbench({ source }: { source: SessionSource }): ReactNode {
  const { view, watchError } = useOpenSession(source);
  const error = isGone(watchError) ? watchError : view.data ? null : view.error;
  if (error) return <Unavailable source={source} error={error} onRetry={view.refetch} />;
  if (!view.data) return <LoadingState label="Opening the session" />;
  return <Screen source={source} session={view.data} offline={watchError !== null} />;
}
