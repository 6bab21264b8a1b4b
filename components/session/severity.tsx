import { CircleMinus, Info, ListChecks, type LucideIcon, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Severity } from "@/lib/base/vocabulary";

const LOOKS: Record<Severity, { tone: Tone; Icon: LucideIcon; label: string; meaning: string }> = {
  break: {
    tone: "break",
    Icon: X,
    label: "Break",
    meaning: "A thinking block is no longer valid: something before it changed, or its signature is damaged.",
  },
  risk: { tone: "risk", Icon: TriangleAlert, label: "Risk", meaning: "This will break on a model that verifies signatures." },
  loss: { tone: "loss", Icon: CircleMinus, label: "Loss", meaning: "The request is valid, but the model lost earlier thinking." },
  lint: { tone: "accent", Icon: ListChecks, label: "Check", meaning: "A migration check failed. See the Checks tab." },
  note: { tone: "neutral", Icon: Info, label: "Note", meaning: "No thinking block is affected." },
};

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  const { tone, Icon, label, meaning } = LOOKS[severity];
  return (
    <Badge tone={tone} title={meaning}>
      <Icon aria-hidden strokeWidth={2.75} />
      {label}
    </Badge>
  );
}
