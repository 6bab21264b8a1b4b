"use client";

import { Check, Copy, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { Button } from "./button";

/**
 * Copies with `execCommand`, which works without TLS. It needs no hidden field and moves no focus, so it also works inside a
 * dialog.
 */
function copyByCommand(text: string): boolean {
  const listening = new AbortController();
  const { signal } = listening;
  // Safari copies nothing without a selection, unless this event is cancelled.
  document.addEventListener("beforecopy", (event) => event.preventDefault(), { signal });
  document.addEventListener(
    "copy",
    (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    },
    { signal },
  );
  const copied = document.execCommand("copy");
  listening.abort();
  return copied;
}

/** Returns whether the text was copied. Over plain HTTP there is no `navigator.clipboard`, except on localhost. */
async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}

type CopyButtonProps = Omit<ComponentProps<typeof Button>, "onClick" | "children"> & {
  text: string | (() => Promise<string>);
  label?: string;
  /** Makes the button an icon alone, for a list of things to copy. Screen readers hear "Copy" and this. */
  subject?: string;
};

const OUTCOMES = { copied: { icon: <Check />, text: "Copied" }, failed: { icon: <X />, text: "Could not copy" } };

export function CopyButton({ text, label = "Copy", subject, ...props }: CopyButtonProps): ReactNode {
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
    <Button size={subject ? "icon" : "sm"} title={subject && label} onClick={copy} {...props}>
      {outcome ? OUTCOMES[outcome].icon : <Copy />}
      <span aria-live="polite" className={subject && "sr-only"}>
        {outcome ? OUTCOMES[outcome].text : [label, subject].join(" ").trim()}
      </span>
    </Button>
  );
}
