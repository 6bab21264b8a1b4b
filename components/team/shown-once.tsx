import type { ReactNode } from "react";
import { CopyButton } from "@/components/ui/copy-button";
import { Input } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";

/**
 * Shows a new link or token, of which the server keeps only a hash. It is in a text field, so that it can be copied by hand if
 * the clipboard is blocked.
 */
export function ShownOnce({ label, value, children }: { label: string; value: string; children?: ReactNode }): ReactNode {
  return (
    <Notice tone="ok">
      <div className="flex flex-col gap-2">
        <p role="status">Copy it now: it is shown only once. {children}</p>
        <div className="flex items-center gap-2">
          <Input
            key={value}
            readOnly
            autoFocus
            aria-label={label}
            value={value}
            onFocus={(event) => event.target.select()}
            className="w-0 flex-1 font-mono text-xs"
          />
          <CopyButton text={value} size="md" />
        </div>
      </div>
    </Notice>
  );
}
