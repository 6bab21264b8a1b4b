import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { counted } from "@/lib/base/words";
import { useTraceIntake } from "@/lib/client/traces";

/** An exporter keeps quiet where its spans are of no use, so the page says it. */
export function TraceNotice(): ReactNode {
  const { calls = 0, others = 0, problem = null } = useTraceIntake().data ?? {};
  if (problem === null && (calls > 0 || others === 0)) return null;
  const none = `None of the ${counted(others, "span")} so far is a call to Claude. Those need instrumentation of their own.`;
  return (
    <Notice tone={problem === null ? "neutral" : "risk"}>
      <p>
        <strong className="font-semibold">Traces are arriving{problem !== null && ", and not all can be used"}.</strong>{" "}
        <Prose text={problem ?? none} />
      </p>
    </Notice>
  );
}
