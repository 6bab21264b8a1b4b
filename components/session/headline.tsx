import type { ReactNode } from "react";
import { StatusBadge } from "@/components/shell/status-badge";
import { Badge } from "@/components/ui/badge";
import { joinClasses } from "@/components/ui/classes";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { isHarmful } from "@/lib/base/vocabulary";
import { formatApproximate } from "@/lib/base/words";
import { listSessionFacts } from "@/lib/view/timeline/names";
import { DoubtList } from "./doubt-list";
import { NextStep } from "./next-step";
import { useScreenState } from "./screen-state";
import { TargetNotice } from "./target";

const MAX_BAR_HEIGHT = 26;

/** A miniature of the Cost tab's "What if" chart, shown beside the headline. */
function EffortGlance(): ReactNode {
  const { session, go } = useScreenState();
  const { whatIf, byEffort } = session.cost;
  const most = Math.max(...whatIf.map((row) => row.asLogged.tokens));
  if (!(most > 0)) return null;
  return (
    <button
      type="button"
      title="What this session's lost thinking would cost at each effort level. The levels in use are bold. Click to open the Cost tab."
      onClick={() => go({ tab: "cost" })}
      className="hidden shrink-0 rounded-md px-2 text-[11px] text-muted leading-4 hover:bg-subtle lg:block"
    >
      <span className="flex items-end justify-center gap-1">
        {whatIf.map(({ effort, asLogged }) => {
          const isUsed = byEffort.some((row) => row.effort === effort);
          return (
            <span key={effort} className={joinClasses("flex min-w-11 flex-col items-center", isUsed && "font-semibold text-ink")}>
              <span className="tabular-nums">≈{formatApproximate(asLogged.tokens)}</span>
              <span
                className={joinClasses(
                  "w-7 border bg-[repeating-linear-gradient(135deg,currentColor_0_1px,transparent_1px_4px)]",
                  isUsed ? "border-series-1 text-series-1" : "border-line-strong text-line-strong",
                  asLogged.range && "border-dashed bg-none!",
                )}
                style={{ height: 2 + (MAX_BAR_HEIGHT * asLogged.tokens) / most }}
              />
              {effort}
            </span>
          );
        })}
      </span>
      Estimated extra tokens if all turns ran at one effort
    </button>
  );
}

/** The top of the session screen: what broke, where, what it cost and what to change. */
export function Headline({ actions }: { actions: ReactNode }): ReactNode {
  const { session } = useScreenState();
  const [first, ...rest] = session.headline;
  const startedAt = session.requests[0]?.startedAt;

  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex min-w-0 flex-1 basis-72 flex-wrap items-center gap-x-2.5 gap-y-1">
          <h1 className="wrap-anywhere line-clamp-2 font-semibold text-base">{session.title}</h1>
          <StatusBadge status={session.status} />
          {session.target && <Badge className="border border-accent border-dashed">predicted</Badge>}
          <p className="wrap-anywhere text-muted text-xs">
            {listSessionFacts(session).join(" · ")}
            {startedAt !== undefined && (
              <>
                {" · "}
                <Time at={startedAt} />
              </>
            )}
          </p>
          {session.tags?.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </div>
        {actions}
      </div>
      <TargetNotice />
      <div className="flex items-start justify-between gap-8">
        <section aria-label="Summary" className="wrap-anywhere flex min-w-0 max-w-5xl flex-col gap-1">
          <p className="text-base">
            <strong className="font-semibold">
              <Prose text={first ?? ""} />
            </strong>{" "}
            <Prose text={rest.join(" ")} />
          </p>
          <NextStep />
          {session.doubts.length > 0 && (
            <Notice tone={session.findings.some(isHarmful) ? "neutral" : "risk"}>
              <DoubtList doubts={session.doubts} />
            </Notice>
          )}
        </section>
        <EffortGlance />
      </div>
    </div>
  );
}
