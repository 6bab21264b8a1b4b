import type { ReactNode } from "react";
import { StatusBadge } from "@/components/shell/status-badge";
import { Notice } from "@/components/ui/notice";
import { Spinner } from "@/components/ui/states";
import { formatBill } from "@/lib/view/cost-text";
import { describePrediction } from "@/lib/view/timeline/names";
import { InlineSelect } from "./inline-select";
import { useScreenState } from "./screen-state";

/** Chooses the target model. The whole screen is then analysed and priced as if that model had served every turn. */
export function TargetPicker(): ReactNode {
  const { session, logged, wanted, go } = useScreenState();
  if (logged.targets.length === 0) return null;
  return (
    <>
      {wanted.target !== session.target && !wanted.error && (
        <span role="status" aria-label={`Analysing the log for ${wanted.target}`} className="text-muted">
          <Spinner />
        </span>
      )}
      <InlineSelect
        label="Target model"
        value={wanted.target ?? ""}
        onChange={(event) => go({ target: event.target.value || null })}
      >
        <option value="">As logged</option>
        {logged.targets.map((model) => (
          <option key={model}>{model}</option>
        ))}
      </InlineSelect>
    </>
  );
}

/** Says that the screen shows a prediction, and shows the logged status and cost beside the predicted ones. */
export function TargetNotice(): ReactNode {
  const { session, logged, wanted } = useScreenState();
  if (wanted.error && wanted.target !== session.target) {
    return (
      <Notice tone="break">
        The log could not be analysed for {wanted.target}, so it is shown as logged. {wanted.error.message}{" "}
        <button type="button" className="link" onClick={wanted.retry}>
          Try again
        </button>
      </Notice>
    );
  }
  if (!session.target) return null;
  return (
    <section
      aria-label="Prediction"
      className="flex flex-wrap items-center gap-x-6 gap-y-1 rounded-md border border-accent border-dashed px-3 py-1.5"
    >
      <p className="min-w-0 flex-1 basis-80">{describePrediction(session.target)}</p>
      <dl className="flex flex-wrap gap-x-6 gap-y-1">
        {[logged, session].map(({ target, status, cost }) => (
          <div key={target ?? ""} className="flex items-center gap-1.5">
            <dt className="text-muted">{target ? "Same tokens on the target model" : "As logged"}</dt>
            <dd className="flex items-center gap-1.5 tabular-nums">
              <StatusBadge status={status} /> {formatBill(cost)}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
