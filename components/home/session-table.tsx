"use client";

import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { Table, Th } from "@/components/ui/table";
import { pluck } from "@/lib/base/maps";
import type { ListedSession } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import type { ListSelection } from "@/lib/client/list-selection";
import { Checkbox } from "./checkbox";
import { SessionRow } from "./session-row";

interface SessionTableProps {
  sessions: ListedSession[];
  selection: ListSelection;
  params: ListParams;
  onChange: (changes: Partial<ListParams>) => void;
}

export function SessionTable({ sessions, selection, params, onChange }: SessionTableProps): ReactNode {
  const selectedCount = sessions.filter(({ id }) => selection.has(id)).length;

  function renderSortableHeader(sort: ListParams["sort"], label: string, className: string, title?: string): ReactNode {
    const order = params.sort === sort ? params.order : null;
    const Arrow = order === "asc" ? ArrowUp : ArrowDown;
    return (
      <Th numeric={sort !== "turns"} className={className} aria-sort={order ? `${order}ending` : undefined}>
        <button
          type="button"
          title={title}
          className="inline-flex h-6 items-center gap-1 hover:text-ink"
          onClick={() => onChange({ sort, order: order === "desc" ? "asc" : "desc" })}
        >
          {label}
          {order && <Arrow aria-hidden className="size-3" />}
        </button>
      </Th>
    );
  }

  return (
    <Table label="Sessions">
      <thead>
        <tr>
          <th scope="col" className="p-0">
            <Checkbox
              label="Select this page"
              checked={selectedCount === sessions.length || (selectedCount > 0 && "mixed")}
              onChange={(checked) => (checked ? selection.add(sessions) : selection.remove(pluck(sessions, "id")))}
            />
          </th>
          <Th className="max-md:hidden">Status</Th>
          <Th className="w-full">Session</Th>
          {renderSortableHeader("turns", "Turns", "max-md:hidden")}
          <Th className="max-xl:hidden">Model and effort</Th>
          {renderSortableHeader("blocks", "Blocks lost", "max-lg:hidden")}
          {renderSortableHeader(
            "cost",
            "Waste",
            "",
            "Measured cache rewrites, plus estimated extra output and missed cache reads",
          )}
          {renderSortableHeader("time", "Last active", "max-sm:hidden")}
          <Th>
            <span className="sr-only">Actions</span>
          </Th>
        </tr>
      </thead>
      <tbody>
        {sessions.map((session) => (
          <SessionRow
            key={session.id}
            session={session}
            selection={selection}
            fingerprint={params.cause}
            onTag={(tag) => onChange({ tag })}
          />
        ))}
      </tbody>
    </Table>
  );
}
