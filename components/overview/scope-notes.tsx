import type { ReactNode } from "react";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/lib/base/words";
import type { ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";

interface ScopeNotesProps {
  overview: Overview;
  scope: ScopeParams;
  onChange: (changes: Partial<ScopeParams>) => void;
}

/** What the figures hold and what they leave out, where a reader could think otherwise. */
export function ScopeNotes({ overview, scope, onChange }: ScopeNotesProps): ReactNode {
  const { samples, pending, failing, byModel, byEffort } = overview;
  const others = [
    scope.model !== null && byModel.some(({ model }) => model !== scope.model) && "on other models",
    scope.effort !== null &&
      byEffort.some(({ effort, turns }) => turns > 0 && effort !== scope.effort) &&
      "at other effort levels",
  ].filter(Boolean);
  const switchTo = (label: string, choice: ScopeParams["samples"]): ReactNode => (
    <button type="button" className="link" onClick={() => onChange({ samples: choice })}>
      {label}
    </button>
  );
  return (
    <>
      {pending > failing && (
        <Notice>Analysing {counted(pending - failing, "session")}. The figures leave them out until then.</Notice>
      )}
      {failing > 0 && (
        <Notice tone="risk">
          The figures leave out {counted(failing, "session")} that the server could not analyse. It keeps trying, and the session
          list says what went wrong.
        </Notice>
      )}
      {samples.shown && (
        <Notice>
          These figures are of the synthetic samples and test runs.{" "}
          {scope.samples === "only" ? switchTo("Show your own sessions", null) : "They give way to your first log."}
        </Notice>
      )}
      <p className="text-muted text-xs empty:hidden">
        {others.length > 0 && `A filter chooses whole sessions, so every figure includes their turns ${others.join(" and ")}. `}
        {!samples.shown && samples.stored > 0 && (
          <>
            The figures leave out {counted(samples.stored, "synthetic session")} (samples and test runs).{" "}
            {switchTo("Show those instead", "only")}
          </>
        )}
      </p>
    </>
  );
}
