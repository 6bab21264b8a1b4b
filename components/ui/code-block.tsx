import type { ReactNode } from "react";
import { classes } from "./classes";
import { CopyButton } from "./copy-button";

/** Text to read or copy. `className` goes on the text, to set a height beyond which it scrolls. */
export function CodeBlock({ code, copy = true, className }: { code: string; copy?: boolean; className?: string }): ReactNode {
  return (
    <div className="flex min-w-0 items-start rounded-md border bg-subtle">
      <pre
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a box that scrolls must take the keyboard.
        tabIndex={0}
        className={classes("wrap-anywhere min-w-0 flex-1 overflow-auto whitespace-pre-wrap p-2.5 font-mono text-xs", className)}
      >
        {code}
      </pre>
      {copy && <CopyButton text={code} variant="ghost" className="m-1" />}
    </div>
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="wrap-anywhere rounded bg-subtle px-1 py-px font-mono text-ink text-xs">{children}</code>;
}

/** A sentence in which `backticks` mark code. Nothing else in it is markup. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? <Code key={index}>{piece}</Code> : piece));
}
