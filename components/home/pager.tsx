import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { formatCount, formatInteger } from "@/lib/base/words";
import type { SessionPage } from "@/lib/client/list";

export function Pager({ list, onPage }: { list: SessionPage; onPage: (page: number) => void }): ReactNode {
  const { total, page, pageSize } = list;
  const last = Math.min(total, page * pageSize);
  const paged = total > pageSize;
  return (
    <div className="flex min-h-10 items-center gap-2 border-t px-3">
      <p role="status" className="mr-auto text-muted text-xs tabular-nums">
        {paged && `${formatInteger((page - 1) * pageSize + 1)}–${formatInteger(last)} of `}
        {formatCount(total, "session")}
      </p>
      {paged && (
        <nav aria-label="Pages" className="flex gap-2">
          <Button size="sm" disabled={page === 1} onClick={() => onPage(page - 1)}>
            <ChevronLeft /> Previous
          </Button>
          <Button size="sm" disabled={last === total} onClick={() => onPage(page + 1)}>
            Next <ChevronRight />
          </Button>
        </nav>
      )}
    </div>
  );
}
