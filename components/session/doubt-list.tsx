import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import type { Doubt } from "@/lib/protocol/results";

/** What a log cannot account for, each with what would lift the doubt. */
export function DoubtList({ doubts }: { doubts: Doubt[] }): ReactNode {
  return (
    <ul aria-label="Doubts" className="flex flex-col gap-1">
      {doubts.map(({ reason, message, place }) => (
        <li key={reason}>
          <strong className="font-semibold">Doubt: </strong>
          <Prose text={message} />
          {place && <span className="text-muted">{` (${place.file}${place.line === null ? "" : `, line ${place.line}`})`}</span>}
        </li>
      ))}
    </ul>
  );
}
