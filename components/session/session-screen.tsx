import { type ReactNode, useEffect } from "react";
import { ChecksTab } from "@/components/checks/checks-tab";
import { ConversationTab } from "@/components/conversation/conversation-tab";
import { CostTab } from "@/components/cost/cost-tab";
import { DetailPanes } from "@/components/detail/detail-panes";
import { Timeline } from "@/components/timeline/timeline";
import { Badge } from "@/components/ui/badge";
import { Tab, TabList, TabPanel, Tabs } from "@/components/ui/tabs";
import { capitalise } from "@/lib/base/words";
import { TABS } from "@/lib/client/session-place";
import type { OpenSession, SessionReader } from "@/lib/client/session-reader";
import { isCacheFault } from "@/lib/model/cache-faults";
import { Headline } from "./headline";
import { RevealedNotice } from "./reveal";
import { ScreenStateContext, useNewScreenState } from "./screen-state";
import { Shortcuts } from "./shortcuts";
import { TargetPicker } from "./target";

interface SessionScreenProps {
  reader: SessionReader;
  logged: OpenSession;
  /** Shown to the right of the title. */
  actions: ReactNode;
  /** Shown above the content of every tab. */
  notice?: ReactNode;
}

/** The screen for one session. The same component serves members, share links and report files. */
export function SessionScreen({ reader, logged, actions, notice }: SessionScreenProps): ReactNode {
  const screen = useNewScreenState(reader, logged);
  const { session } = screen;
  const failures = session.findings.filter(({ severity, cause }) => severity === "lint" || isCacheFault(cause));
  const failedChecks = new Set(failures.map(({ label }) => label)).size;
  useEffect(() => {
    document.title = `${session.title} · Prefixscope`;
  }, [session.title]);

  return (
    <ScreenStateContext value={screen}>
      <Tabs value={screen.place.tab} onValueChange={(name) => screen.go({ tab: TABS.find((tab) => tab === name) })}>
        <div className="border-b bg-surface px-3 pt-3 sm:px-5">
          <Headline actions={actions} />
          <div className="mt-1 -mb-px flex flex-wrap-reverse items-center justify-between gap-x-2">
            <TabList aria-label="Views of the session" className="-ml-2.5 border-b-0!">
              {TABS.map((tab) => (
                <Tab key={tab} value={tab}>
                  {capitalise(tab)}
                  {tab === "checks" && failedChecks > 0 && <Badge tone="risk">{failedChecks}</Badge>}
                </Tab>
              ))}
            </TabList>
            <div className="flex min-w-0 items-center gap-2">
              <TargetPicker />
              <Shortcuts />
            </div>
          </div>
        </div>
        <div className="flex flex-col gap-3 p-3 sm:px-5">
          {notice}
          <RevealedNotice />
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
