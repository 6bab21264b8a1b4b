import { CircleMinus, Info, ListChecks, type LucideIcon, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, type Tone } from "@/components/ui/badge";
import type { Severity } from "@/lib/model/vocabulary";

const LOOKS: Record<Severity, { tone: Tone; Icon: LucideIcon; label: string; meaning: string }> = {
  break: { tone: "break", Icon: X, label: "Break", meaning: "A thinking block fails the API's check." },
  risk: { tone: "risk", Icon: TriangleAlert, label: "Risk", meaning: "It will break on a model that checks." },
  loss: { tone: "loss", Icon: CircleMinus, label: "Loss", meaning: "Reasoning is lost with no rule broken." },
  lint: { tone: "accent", Icon: ListChecks, label: "Check", meaning: "A migration check failed." },
  note: { tone: "neutral", Icon: Info, label: "Note", meaning: "No replayed block is harmed." },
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
