"use client";

import { Check, Copy, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { Button } from "./button";
import { copyText } from "./clipboard";

type CopyButtonProps = Omit<ComponentProps<typeof Button>, "onClick" | "children"> & {
  text: string | (() => Promise<string>);
  label?: string;
};

const OUTCOMES = { copied: { icon: <Check />, text: "Copied" }, failed: { icon: <X />, text: "Could not copy" } };

export function CopyButton({ text, label = "Copy", ...props }: CopyButtonProps): ReactNode {
  const [outcome, setOutcome] = useState<keyof typeof OUTCOMES | null>(null);
  useEffect(() => {
    if (!outcome) return;
    const timer = setTimeout(() => setOutcome(null), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    try {
      setOutcome((await copyText(typeof text === "string" ? text : await text())) ? "copied" : "failed");
    } catch {
      setOutcome("failed");
    }
  }

  return (
    <Button size="sm" onClick={copy} {...props}>
      {outcome ? OUTCOMES[outcome].icon : <Copy />}
      <span aria-live="polite">{outcome ? OUTCOMES[outcome].text : label}</span>
    </Button>
  );
}
