import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Panel } from "@/components/ui/panel";
import { isCacheFault } from "@/lib/model/cache-faults";
import { hasUsage } from "@/lib/view/cost-text";
import { FindingRow } from "./finding-row";

export function CacheChecks(): ReactNode {
  const { session } = useScreenState();
  const faults = session.findings.filter(({ cause }) => isCacheFault(cause));
  return (
    <Panel
      title="Cache checks"
      description="Cache markers that are missing, misplaced or without effect, shared prompts that vary, and parallel calls on a cold cache. These cost money, and change no status."
    >
      {faults.length > 0 ? (
        <ul>
          {[...faults.entries()].map(([index, finding]) => (
            <FindingRow key={index} finding={finding} others={0} />
          ))}
        </ul>
      ) : (
        <p className="border-t px-3 py-2.5 font-medium">
          {hasUsage(session) ? "No cache fault was found in this log" : "The log has no token counts to check the cache with"}
        </p>
      )}
    </Panel>
  );
}
