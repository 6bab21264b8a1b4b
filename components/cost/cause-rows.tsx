import type { ReactNode } from "react";
import { SelectLink } from "@/components/detail/select-link";
import { useScreenState } from "@/components/session/screen-state";
import { formatCount } from "@/lib/base/words";
import { formatTokens } from "@/lib/view/cache/turn-text";
import { pointAtFinding } from "@/lib/view/timeline/selection";

/** The pieces that the charts of cache rewrites and of missed reads share. */

interface CauseLabelProps {
  cause: string;
  label: string;
  /** The charge that the chart shows. The link leads to a finding that bears some of it. */
  charge: "rewrittenTokens" | "missedTokens";
}

export function CauseLabel({ cause, label, charge }: CauseLabelProps): ReactNode {
  const { session, outline } = useScreenState();
  const index = session.findings.findIndex((finding) => finding.cause === cause && finding[charge] > 0);
  return index < 0 ? label : <SelectLink to={pointAtFinding(outline, index)}>{label}</SelectLink>;
}

interface CauseFiguresProps {
  tokens: number;
  usd: number | null;
  turns?: number;
  estimated: boolean;
  formatUsd: (usd: number) => string;
}

export function CauseFigures({ tokens, usd, turns, estimated, formatUsd }: CauseFiguresProps): ReactNode {
  return (
    <>
      {turns !== undefined && `${formatCount(turns, "turn")} · `}
      <span className="text-ink">{formatTokens(tokens, estimated)}</span> ·{" "}
      {usd === null ? "unpriced" : `${estimated ? "≈\u00a0" : ""}${formatUsd(usd)}`}
    </>
  );
}

export function TotalRow({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex flex-wrap justify-between gap-x-3 border-t pt-1.5 font-semibold">
      Total <span className="text-muted tabular-nums">{children}</span>
    </p>
  );
}
