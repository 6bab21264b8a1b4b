"use client";

import { type ReactNode, useState } from "react";
import { Pager } from "@/components/home/pager";
import { Badge } from "@/components/ui/badge";
import { Input } from "@/components/ui/input";
import { EmptyState, ErrorState, LoadingState } from "@/components/ui/states";
import { formatInteger } from "@/lib/base/words";
import { useSessionList } from "@/lib/client/list";
import { useImportList } from "@/lib/client/overview";
import { ImportRun, SessionRun } from "./run-summary";

export interface ChoicesProps {
  /** The ids being compared, by side: `{ Before: "1a74…", After: null }`. */
  sides: Record<string, string | null>;
  onChoose: (id: string) => void;
}

interface SearchableChoicesProps extends ChoicesProps {
  placeholder: string;
  search: string;
  onSearch: (search: string) => void;
  query: { error: Error | null; isPlaceholderData: boolean; refetch: () => void };
  /** Undefined while loading. */
  choices: { id: string; summary: ReactNode }[] | undefined;
  footer: ReactNode;
}

function SearchableChoices({
  placeholder,
  search,
  onSearch,
  query,
  choices,
  footer,
  sides,
  onChoose,
}: SearchableChoicesProps): ReactNode {
  function renderResults(): ReactNode {
    if (query.error) return <ErrorState error={query.error} onRetry={query.refetch} />;
    if (!choices) return <LoadingState />;
    if (choices.length === 0) return <EmptyState title={search ? "Nothing matches" : "Nothing has been imported yet"} />;
    return (
      <>
        <ul aria-label="Newest first" className="max-h-[55vh] divide-y overflow-y-auto">
          {choices.map(({ id, summary }) => (
            <li key={id}>
              <button
                type="button"
                className="flex w-full items-center gap-2 px-3 py-1.5 -outline-offset-2 hover:bg-page"
                onClick={() => onChoose(id)}
              >
                {summary}
                {Object.keys(sides).map(
                  (side) =>
                    sides[side] === id && (
                      <Badge key={side} tone="accent">
                        {side}
                      </Badge>
                    ),
                )}
              </button>
            </li>
          ))}
        </ul>
        {footer}
      </>
    );
  }

  return (
    <>
      <Input
        type="search"
        aria-label="Search"
        placeholder={placeholder}
        maxLength={200}
        value={search}
        onChange={({ target }) => onSearch(target.value)}
      />
      <div className="overflow-hidden rounded-md border" aria-busy={query.isPlaceholderData}>
        {renderResults()}
      </div>
    </>
  );
}

export function SessionChoices(props: ChoicesProps): ReactNode {
  const [{ q, page }, setView] = useState({ q: "", page: 1 });
  const query = useSessionList({ q: q || null, page });
  const { data } = query;
  return (
    <SearchableChoices
      {...props}
      placeholder="Search titles, tags, files and ids"
      search={q}
      onSearch={(search) => setView({ q: search, page: 1 })}
      query={query}
      choices={data?.sessions.map((session) => ({ id: session.id, summary: <SessionRun session={session} /> }))}
      footer={data && <Pager list={data} onPage={(next) => setView({ q, page: next })} />}
    />
  );
}

export function ImportChoices(props: ChoicesProps): ReactNode {
  const [search, setSearch] = useState("");
  const query = useImportList(search);
  const { data } = query;
  return (
    <SearchableChoices
      {...props}
      placeholder="Search files, tags and ids"
      search={search}
      onSearch={setSearch}
      query={query}
      choices={data?.imports.map((listed) => ({ id: listed.id, summary: <ImportRun listed={listed} /> }))}
      footer={
        data?.more && (
          <p className="border-t px-3 py-2 text-muted text-xs">
            The newest {formatInteger(data.imports.length)}. Search for older ones.
          </p>
        )
      }
    />
  );
}
