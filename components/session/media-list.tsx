import { FileImage } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "@/lib/base/words";
import type { MediaFacts } from "@/lib/log/content-text";

/** Describes images and documents. They are never rendered and their URLs are never links, because log content is untrusted. */
export function MediaList({ media }: { media: MediaFacts[] }): ReactNode {
  return [...media.entries()].map(([index, { source, mediaType, bytes, hash, url }]) => (
    <p key={index} className="wrap-anywhere flex gap-1.5 py-0.5 font-mono text-xs">
      <FileImage aria-hidden className="mt-px size-3.5 shrink-0 text-muted" />
      {[mediaType, source, bytes !== null && formatCount(bytes, "byte"), hash && `hash ${hash}`, url].filter(Boolean).join(" · ")}
    </p>
  ));
}
