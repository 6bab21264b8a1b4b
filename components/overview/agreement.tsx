import { Equal, EqualNot } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { formatCount } from "@/lib/base/words";
import { buildListHref, type ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";
import { formatPercent } from "./figure-words";

const NO_REPORTS =
  "The API reported nothing in these logs that could confirm or contradict our verdicts. It reports on thinking blocks in `input_transformations`, for requests with the `thinking-binding-controls-2026-08-01` beta header.";

export function Agreement({
  totals: { agreed, disagreed },
  scope,
}: {
  totals: Overview["totals"];
  scope: ScopeParams;
}): ReactNode {
  const compared = agreed + disagreed;
  const rows = [
    { agreement: "agreed", label: "Agreed", count: agreed, icon: <Equal aria-hidden className="size-4 text-ok" /> },
    {
      agreement: "disagreed",
      label: "Disagreed",
      count: disagreed,
      icon: <EqualNot aria-hidden className="size-4 text-break" />,
    },
  ] as const;
  return (
    <Panel
      title="Does the API agree?"
      description="We work out from the requests alone whether each thinking block is still valid, and compare that with what the API reported."
    >
      <div className="flex flex-col gap-3 px-3 pb-3">
        {compared === 0 ? (
          <p className="py-4 text-muted">
            <Prose text={NO_REPORTS} />
          </p>
        ) : (
          <>
            <p>
              <span className="font-semibold text-2xl tabular-nums tracking-tight">{formatPercent(agreed, compared)}</span>{" "}
              agreement
            </p>
            <ul>
              {rows.map(({ agreement, label, count, icon }) => (
                <li key={agreement} className="border-t">
                  <Link href={buildListHref({ ...scope, agreement })} className="flex h-9 items-center gap-2 hover:text-accent">
                    {icon} {label} <span className="ml-auto tabular-nums">{formatCount(count, "block")}</span>
                  </Link>
                </li>
              ))}
            </ul>
            <p className="text-muted text-xs">
              A block counts once for each request that sends it back. A disagreement points to something that the log does not
              show, such as a gateway that edits requests.
            </p>
          </>
        )}
      </div>
    </Panel>
  );
}
