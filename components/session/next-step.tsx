import { ArrowDown, ArrowRight } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { isHarmful } from "@/lib/base/vocabulary";
import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView } from "@/lib/protocol/results";
import { chooseLeadingFinding } from "@/lib/view/cache/findings";
import { pointAtFinding } from "@/lib/view/timeline/selection";
import { IN_TIMELINE, useScreenState } from "./screen-state";

export const DETAIL_ID = "detail";

interface StepProps {
  heading: string;
  text: string;
  action: ReactNode;
  onClick: () => void;
}

function Step({ heading, text, action, onClick }: StepProps): ReactNode {
  return (
    <p>
      <span className="font-semibold">{heading}: </span>
      <Prose text={text} />{" "}
      <Button variant="ghost" size="sm" className="-my-1 text-accent!" onClick={onClick}>
        {action}
      </Button>
    </p>
  );
}

function FixStep({ finding, advice }: { finding: FindingView; advice: string }): ReactNode {
  const { session, outline, select } = useScreenState();
  const selection = pointAtFinding(outline, session.findings.indexOf(finding));

  function showFinding(): void {
    select(selection, IN_TIMELINE);
    // The detail pane may not be rendered yet, if the selection has just switched tabs.
    requestAnimationFrame(() => document.getElementById(DETAIL_ID)?.focus());
  }

  const action = (
    <>
      Show the {selection.editIndex === null || isCacheFault(finding.cause) ? "finding" : "edit"} <ArrowDown />
    </>
  );
  return <Step heading="What to change" text={advice} action={action} onClick={showFinding} />;
}

/** For a session whose cache wasted money without a finding: a cheaper lifetime, or else the main reason for its rewrites. */
function CacheStep(): ReactNode {
  const { session, go } = useScreenState();
  const { cache, rewrites } = session.cost;
  const [largest] = rewrites;
  const link = {
    action: (
      <>
        Show the cost <ArrowRight />
      </>
    ),
    onClick: () => go({ tab: "cost" }),
  };
  if (cache.advice) return <Step heading="What to change" text={cache.advice.message} {...link} />;
  return largest && <Step heading="The main reason" text={[`${largest.label}.`, ...largest.advice].join(" ")} {...link} />;
}

/** The line under the headline that says what to do about it. A well-cached session that lost no thinking has none. */
export function NextStep(): ReactNode {
  const { findings, synthetic } = useScreenState().session;
  const finding = chooseLeadingFinding(findings);
  // A simulator's costs are made up, so the headline of its run says nothing about the cache.
  if (synthetic && !(finding && isHarmful(finding))) return null;
  if (!finding) return <CacheStep />;
  return finding.fix && <FixStep finding={finding} advice={finding.fix.advice} />;
}
