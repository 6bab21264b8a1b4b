import type { ReactNode } from "react";
import { DETAIL_ID } from "@/components/session/next-step";
import { useScreenState } from "@/components/session/screen-state";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { Tab, TabList, TabPanel, Tabs } from "@/components/ui/tabs";
import { capitalise } from "@/lib/base/words";
import { PANES } from "@/lib/client/session-place";
import { isCacheFault } from "@/lib/model/cache-faults";
import { describeCacheReads, isOnlyAboutCache, usesCache } from "@/lib/view/cache/log-text";
import { describeAgreement, nameBlocks, nameRequest } from "@/lib/view/timeline/names";
import { chooseFindingToFix } from "@/lib/view/timeline/selection";
import { BlockPane } from "./block-pane";
import { CodePlaces } from "./code-places";
import { ComparePane } from "./compare-pane";
import { FindingList } from "./finding-list";
import { FindingPane } from "./finding-pane";
import { FixPanel } from "./fix-panel";
import { RawPane } from "./raw-pane";
import { Recipes } from "./recipes";
import { RequestPane } from "./request-pane";

/** Says how far the verdicts can be trusted: whether the API confirmed them, and what this kind of log cannot show. */
function Evidence(): ReactNode {
  const { session } = useScreenState();
  const { cannotProve, cost } = session;
  const cacheReads = (usesCache(cost.cache) || cost.missedTokens > 0) && describeCacheReads(cost.cache.reads).join(" ");
  return (
    <Panel title="How sure is this?">
      <div className="flex flex-col gap-2 px-3 pb-3">
        {(session.target || !cacheReads || !isOnlyAboutCache(session)) && <p>{describeAgreement(session)}</p>}
        {cacheReads && <p>{cacheReads}</p>}
        {cannotProve.length > 0 && (
          <ul aria-label="What this log cannot prove" className="flex list-disc flex-col gap-1 pl-4 text-muted">
            {cannotProve.map((limit) => (
              <li key={limit}>
                <Prose text={limit} />
              </li>
            ))}
          </ul>
        )}
      </div>
    </Panel>
  );
}

function SelectionTabs(): ReactNode {
  const { session, outline, selection, place, go } = useScreenState();
  const { requestIndex, blockIndex, editIndex, findingIndex } = selection;
  const request = session.requests[requestIndex];
  const finding = session.findings[findingIndex ?? -1];
  let subject: string | undefined;
  if (blockIndex !== null) subject = capitalise(nameBlocks(outline, [blockIndex]));
  else if (finding) subject = editIndex === null || isCacheFault(finding.cause) ? "The finding" : "The edit";

  return (
    <section id={DETAIL_ID} tabIndex={-1} aria-label="Detail" className="panel min-w-0 scroll-m-3">
      <Tabs
        value={place.pane === "selected" && !subject ? "request" : place.pane}
        onValueChange={(name) => go({ pane: PANES.find((pane) => pane === name) })}
      >
        <TabList aria-label="Views of the selection" className="px-1">
          {subject && <Tab value="selected">{subject}</Tab>}
          <Tab value="request">{request?.kind ? "Request" : capitalise(nameRequest(request))}</Tab>
          <Tab value="compare">Compare</Tab>
          <Tab value="json">JSON</Tab>
        </TabList>
        <div className="p-3">
          <TabPanel value="selected">
            {blockIndex !== null ? <BlockPane blockIndex={blockIndex} /> : finding && <FindingPane finding={finding} />}
          </TabPanel>
          <TabPanel value="request">{request && <RequestPane request={request} />}</TabPanel>
          <TabPanel value="compare">
            <ComparePane />
          </TabPanel>
          <TabPanel value="json">
            <RawPane />
          </TabPanel>
        </div>
      </Tabs>
    </section>
  );
}

/** The area under the timeline: details of the selection on the left, and the fix on the right. In one column, the fix comes second. */
export function DetailPanes(): ReactNode {
  const { outline, selection } = useScreenState();
  const finding = chooseFindingToFix(outline, selection);
  return (
    <div className="grid items-start gap-3 lg:grid-cols-[minmax(0,5fr)_minmax(0,3fr)] lg:grid-rows-[auto_1fr]">
      <SelectionTabs />
      <div className="flex min-w-0 flex-col gap-3 lg:row-span-2">
        {finding?.fix && <FixPanel finding={finding} fix={finding.fix} />}
        {finding && <CodePlaces finding={finding} />}
        <Evidence />
      </div>
      <div className="flex min-w-0 flex-col gap-3 empty:hidden">
        <FindingList />
        {finding && <Recipes finding={finding} />}
      </div>
    </div>
  );
}
