import { Check, CircleDashed, CircleHelp, CircleMinus, type LucideIcon, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { STATUS_LABELS, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import type { AnalysisFailure } from "@/lib/client/session-data";

const LOOKS: Record<Status, { tone: Tone; Icon: LucideIcon; meaning: string }> = {
  broken: {
    tone: "break",
    Icon: X,
    meaning: "A thinking block is no longer valid: something before it changed, or its signature is damaged.",
  },
  at_risk: {
    tone: "risk",
    Icon: TriangleAlert,
    meaning: "The history was edited, which will break on a model that verifies signatures.",
  },
  reasoning_lost: { tone: "loss", Icon: CircleMinus, meaning: "The requests are valid, but the model lost earlier thinking." },
  unknown: { tone: "neutral", Icon: CircleHelp, meaning: "The log cannot show whether every thinking block stayed valid." },
  healthy: { tone: "ok", Icon: Check, meaning: "Every thinking block that was sent back stayed valid." },
  untested: { tone: "neutral", Icon: CircleDashed, meaning: "No thinking block was sent back, so there was nothing to test." },
};

export function StatusBadge({ status }: { status: Status }): ReactNode {
  const { tone, Icon, meaning } = LOOKS[status];
  return (
    <Badge tone={tone} title={meaning}>
      <Icon aria-hidden strokeWidth={2.75} />
      {STATUS_LABELS[status]}
    </Badge>
  );
}

/** Marks a built-in sample, or a run of `prefixscope test`. A real session gets no badge. */
export function SyntheticBadge({ sample, synthetic }: { sample: boolean; synthetic: boolean }): ReactNode {
  if (sample) return <Badge>Sample</Badge>;
  return synthetic ? <Badge>Synthetic</Badge> : null;
}

export function AnalysisFailureText({ failure: { attempts, message } }: { failure: AnalysisFailure }): ReactNode {
  return `The analysis has failed ${formatCount(attempts, "time")}, so the session's status is not known. ${message} The server keeps trying.`;
}
