import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/lib/base/words";
import { useTraceIntake } from "@/lib/client/traces";

/** Says so if spans arrive that cannot be used. The exporter that sends them shows no error. */
export function TraceNotice(): ReactNode {
  const { calls = 0, others = 0, problem = null } = useTraceIntake().data ?? {};
  if (problem === null && (calls > 0 || others === 0)) return null;
  const noClaudeCalls = `None of the ${counted(others, "span")} so far is a call to Claude. Add instrumentation for those calls.`;
  return (
    <Notice tone={problem === null ? "neutral" : "risk"}>
      <p>
        <strong className="font-semibold">Traces are arriving{problem !== null && ", and not all can be used"}.</strong>{" "}
        <Prose text={problem ?? noClaudeCalls} />
      </p>
    </Notice>
  );
}
