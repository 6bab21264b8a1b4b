import type { ReactNode } from "react";
import { joinClasses } from "./classes";
import { CopyButton } from "./copy-button";

/** A block of code with a Copy button. `className` is applied to the text, for example to give it a maximum height. */
export function CodeBlock({ code, copy = true, className }: { code: string; copy?: boolean; className?: string }): ReactNode {
  return (
    <div className="flex min-w-0 items-start rounded-md border bg-subtle">
      <pre
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable box must be focusable.
        tabIndex={0}
        className={joinClasses(
          "wrap-anywhere min-w-0 flex-1 overflow-auto whitespace-pre-wrap p-2.5 font-mono text-xs",
          className,
        )}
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

/** Renders a sentence in which `backticks` mark code. Everything else is plain text. */
export function Prose({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((piece, index) => (index % 2 === 1 ? <Code key={index}>{piece}</Code> : piece));
}
