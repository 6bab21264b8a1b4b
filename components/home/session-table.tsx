"use client";

import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { Table, Th } from "@/components/ui/table";
import type { ListedSession } from "@/lib/client/list";
import type { ListParams } from "@/lib/client/list-params";
import { SessionRow } from "./session-row";

interface SessionTableProps {
  sessions: ListedSession[];
  params: ListParams;
  onChange: (changes: Partial<ListParams>) => void;
}

export function SessionTable({ sessions, params, onChange }: SessionTableProps): ReactNode {
  function sortable(sort: ListParams["sort"], label: string, className: string, title?: string): ReactNode {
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
          <Th className="max-md:hidden">Status</Th>
          <Th className="w-full">Session</Th>
          {sortable("turns", "Turns", "max-md:hidden")}
          <Th className="max-xl:hidden">Model and effort</Th>
          {sortable("blocks", "Blocks lost", "max-lg:hidden")}
          {sortable("cost", "Waste", "", "Estimated extra output plus measured cache rewrites")}
          {sortable("time", "Last active", "max-sm:hidden")}
          <Th>
            <span className="sr-only">Actions</span>
          </Th>
        </tr>
      </thead>
      <tbody>
        {sessions.map((session) => (
          <SessionRow key={session.id} session={session} fingerprint={params.cause} onTag={(tag) => onChange({ tag })} />
        ))}
      </tbody>
    </Table>
  );
}
