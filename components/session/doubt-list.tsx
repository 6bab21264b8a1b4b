import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import type { Doubt } from "@/lib/protocol/results";

/** Lists the reasons why a log cannot be called healthy, each with what would settle it. */
export function DoubtList({ doubts }: { doubts: Doubt[] }): ReactNode {
  return (
    <ul aria-label="What is uncertain" className="flex flex-col gap-1">
      {doubts.map(({ reason, message, place }) => (
        <li key={reason}>
          <strong className="font-semibold">Uncertain: </strong>
          <Prose text={message} />
          {place && <span className="text-muted">{` (${place.file}${place.line === null ? "" : `, line ${place.line}`})`}</span>}
        </li>
      ))}
    </ul>
  );
}
