import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { groupBy, pluck } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import { useDismissTraceNotices, useTraceIntake } from "@/lib/client/list";

const MAX_NAMED_SERVICES = 3;

/** Returns "checkout, search", or "a, b, c and 2 more services". Empty if no service has a name. */
function listServices(services: (string | null)[]): string {
  const named = services.filter((service) => service !== null).slice(0, MAX_NAMED_SERVICES);
  const others = services.length - named.length;
  return named.join(", ") + (named.length > 0 && others > 0 ? ` and ${formatCount(others, "more service")}` : "");
}

/** Says so if spans arrive that cannot be used, each problem once. The exporter that sends them shows no error. */
export function TraceNotice(): ReactNode {
  const { notices = [] } = useTraceIntake().data ?? {};
  const dismissal = useDismissTraceNotices();
  if (notices.length === 0) return null;
  const hasProblem = notices.some(({ kind }) => kind !== "no_calls");
  return (
    <section aria-label="Traces">
      <Notice tone={hasProblem ? "risk" : "neutral"}>
        <div className="flex items-start gap-2">
          <div className="mr-auto flex min-w-0 flex-col gap-1">
            <p className="font-semibold">Traces are arriving{hasProblem && ", and not all can be used"}.</p>
            {[...groupBy(notices, ({ message }) => message)].map(([message, group]) => {
              const services = listServices(pluck(group, "service"));
              return (
                <p key={message}>
                  {services && (
                    <span className="font-medium">
                      From <bdi>{services}</bdi>:{" "}
                    </span>
                  )}
                  <Prose text={message} />
                </p>
              );
            })}
            {dismissal.error && <p role="alert">The notice could not be dismissed. {dismissal.error.message}</p>}
          </div>
          <Button
            variant="ghost"
            size="icon"
            aria-label="Dismiss for everyone"
            title="Dismiss for everyone. A new problem will still show."
            className="-my-1"
            onClick={() => dismissal.mutate(pluck(notices, "id"))}
          >
            <X />
          </Button>
        </div>
      </Notice>
    </section>
  );
}
