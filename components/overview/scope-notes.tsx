import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { formatCount } from "@/lib/base/words";
import type { ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";

interface ScopeNotesProps {
  overview: Overview;
  scope: ScopeParams;
  onChange: (changes: Partial<ScopeParams>) => void;
}

/** Says what the overview's figures include and leave out, where that is not obvious. */
export function ScopeNotes({ overview, scope, onChange }: ScopeNotesProps): ReactNode {
  const { samples, pending, failing, byModel, byEffort } = overview;
  const others = [
    scope.model !== null && byModel.some(({ model }) => model !== scope.model) && "on other models",
    scope.effort !== null &&
      byEffort.some(({ effort, turns }) => turns > 0 && effort !== scope.effort) &&
      "at other effort levels",
  ].filter(Boolean);
  const renderSwitch = (label: string, choice: ScopeParams["samples"]): ReactNode => (
    <button type="button" className="link" onClick={() => onChange({ samples: choice })}>
      {label}
    </button>
  );
  return (
    <>
      {pending > failing && (
        <Notice>Analysing {formatCount(pending - failing, "session")}. The figures leave them out until that is done.</Notice>
      )}
      {failing > 0 && (
        <Notice tone="risk">
          The figures leave out {formatCount(failing, "session")} that the server could not analyse. It keeps trying, and the
          session list says what went wrong.
        </Notice>
      )}
      {samples.shown && (
        <Notice>
          These figures are for the synthetic samples and test runs.{" "}
          {scope.samples === "only"
            ? renderSwitch("Show your own sessions", null)
            : "Your own sessions replace them once you import a log."}
        </Notice>
      )}
      <p className="text-muted text-xs empty:hidden">
        {others.length > 0 && `A filter chooses whole sessions, so every figure includes their turns ${others.join(" and ")}. `}
        {!samples.shown && samples.stored > 0 && (
          <>
            The figures leave out {formatCount(samples.stored, "synthetic session")} (samples and test runs).{" "}
            {renderSwitch("Show those instead", "only")}
          </>
        )}
      </p>
    </>
  );
}
