import { Check, CircleDashed, CircleHelp, CircleMinus, type LucideIcon, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import { STATUS_LABELS, type Status } from "@/lib/model/vocabulary";

const LOOKS: Record<Status, { tone: Tone; Icon: LucideIcon; meaning: string }> = {
  broken: { tone: "break", Icon: X, meaning: "A replayed thinking block failed the API's check." },
  at_risk: { tone: "risk", Icon: TriangleAlert, meaning: "The history was edited. It will break on a model that checks." },
  reasoning_lost: { tone: "loss", Icon: CircleMinus, meaning: "No rule was broken, but the model lost earlier thinking." },
  unknown: { tone: "neutral", Icon: CircleHelp, meaning: "The log cannot show that all replayed thinking held." },
  healthy: { tone: "ok", Icon: Check, meaning: "Every replayed thinking block held." },
  untested: { tone: "neutral", Icon: CircleDashed, meaning: "No thinking was replayed, so nothing was checked." },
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
