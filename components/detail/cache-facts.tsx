import type { ReactNode } from "react";
import { Fact, Facts } from "@/components/session/facts";
import { Code, Prose } from "@/components/ui/code-block";
import { formatDollars } from "@/lib/base/words";
import type { MarkerView, RequestCache } from "@/lib/cost/cache-figures";
import type { RequestColumn } from "@/lib/protocol/session-view";
import {
  describeMarkerGap,
  describeMarkerResult,
  describePredictedRead,
  formatTokens,
  listMarkerFacts,
} from "@/lib/view/cache/turn-text";
import { buildTokenBar, describeTokenBar } from "@/lib/view/timeline/tokens";

function Marker({ marker }: { marker: MarkerView }): ReactNode {
  return (
    <li>
      <p>
        <Code>{marker.path}</Code> <span className="text-muted text-xs">{listMarkerFacts(marker).join(" · ")}</span>
      </p>
      <p>
        <Prose text={describeMarkerResult(marker)} />
      </p>
    </li>
  );
}

interface ChargeProps {
  label: string;
  tokens: number;
  usd: number | null;
  estimated: boolean;
}

function Charge({ label, tokens, usd, estimated }: ChargeProps): ReactNode {
  const notes = [usd !== null && formatDollars(usd), estimated && "estimate"].filter(Boolean).join(", ");
  return <p>{`${formatTokens(tokens, estimated)}${notes && ` (${notes})`}: ${label}`}</p>;
}

function ModelledFacts({ request, cache }: { request: RequestColumn; cache: RequestCache }): ReactNode {
  const { markers, rewrites, missed, apiReason } = cache;
  const markerGap = describeMarkerGap(cache);
  return (
    <>
      <Fact name="Markers">
        {markerGap && <p>{markerGap}</p>}
        {markers.length > 0 && (
          <ol aria-label="Cache markers" className="flex flex-col gap-1">
            {[...markers.entries()].map(([index, marker]) => (
              <Marker key={index} marker={marker} />
            ))}
          </ol>
        )}
      </Fact>
      <Fact name="Predicted read">{describePredictedRead(cache, request)}</Fact>
      <Fact name="Written again">
        {rewrites.length > 0 && [...rewrites.entries()].map(([index, rewrite]) => <Charge key={index} {...rewrite} />)}
      </Fact>
      <Fact name="Missed read">{missed && <Charge {...missed} estimated />}</Fact>
      <Fact name="The API's reason">
        {apiReason !== null && (
          <>
            <Code>{apiReason}</Code> <span className="text-muted text-xs">cache_miss_reason</span>
          </>
        )}
      </Fact>
    </>
  );
}

/**
 * What the prompt cache did at one request: its markers, its read against our prediction, and what was wasted. Without `cache`,
 * as while it loads, only the token counts show.
 */
export function CacheFacts({ request, cache }: { request: RequestColumn; cache: RequestCache | null }): ReactNode {
  const bar = buildTokenBar([request], "cache");
  if (!bar && !cache) return null;
  return (
    <section aria-label="Prompt cache" className="flex flex-col gap-1 border-t pt-2">
      <h2 className="font-semibold">The prompt cache at this request</h2>
      <Facts>
        <Fact name="Input">{bar && describeTokenBar({ parts: bar.parts })}</Fact>
        {cache && <ModelledFacts request={request} cache={cache} />}
      </Facts>
    </section>
  );
}
