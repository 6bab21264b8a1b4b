import { Equal, EqualNot } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { counted } from "@/lib/base/words";
import { listHref, type ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";
import { share } from "./figure-words";

const NO_REPORTS =
  "The API reported nothing in these logs that could confirm or deny a verdict. It does so in `input_transformations`, for requests with the `thinking-binding-controls-2026-08-01` beta header.";

export function Agreement({
  totals: { agreed, disagreed },
  scope,
}: {
  totals: Overview["totals"];
  scope: ScopeParams;
}): ReactNode {
  const checked = agreed + disagreed;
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
      title="Verdict and API"
      description="Our verdict comes from the requests alone. Where the API reported on a replayed block, the two are compared."
    >
      <div className="flex flex-col gap-3 px-3 pb-3">
        {checked === 0 ? (
          <p className="py-4 text-muted">
            <Prose text={NO_REPORTS} />
          </p>
        ) : (
          <>
            <p>
              <span className="font-semibold text-2xl tabular-nums tracking-tight">{share(agreed, checked)}</span> agreement
            </p>
            <ul>
              {rows.map(({ agreement, label, count, icon }) => (
                <li key={agreement} className="border-t">
                  <Link href={listHref({ ...scope, agreement })} className="flex h-9 items-center gap-2 hover:text-accent">
                    {icon} {label} <span className="ml-auto tabular-nums">{counted(count, "replayed block")}</span>
                  </Link>
                </li>
              ))}
            </ul>
            <p className="text-muted text-xs">
              A block counts once for each request that replays it. A disagreement points to something that the log does not show,
              such as a gateway that edits requests.
            </p>
          </>
        )}
      </div>
    </Panel>
  );
}
