"use client";

import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Dialog } from "@/components/ui/dialog";
import { useSessionList } from "@/lib/client/list";
import { type CompareKind, useImportList } from "@/lib/client/overview";
import { type ChoicesProps, ImportChoices, SessionChoices } from "./run-choices";
import { ImportRun, SessionRun } from "./run-summary";

function Hint({ children }: { children: ReactNode }): ReactNode {
  return <span className="flex-1 text-left text-muted">{children}</span>;
}

function NotLoaded({ query }: { query: { data: unknown; error: Error | null } }): ReactNode {
  if (query.error) return <Hint>Your choice could not be loaded</Hint>;
  return <Hint>{query.data ? "Not found. Choose another" : "Loading…"}</Hint>;
}

function ChosenSession({ id }: { id: string }): ReactNode {
  const query = useSessionList({ q: id });
  const found = query.data?.sessions ?? [];
  // If the session was merged into another, the search finds it under its new id.
  const session = found.find((candidate) => candidate.id === id) ?? found[0];
  return session ? <SessionRun session={session} /> : <NotLoaded query={query} />;
}

function ChosenImport({ id }: { id: string }): ReactNode {
  const query = useImportList(id);
  const listed = query.data?.imports.find((candidate) => candidate.id === id);
  return listed ? <ImportRun listed={listed} /> : <NotLoaded query={query} />;
}

const KINDS = {
  sessions: { noun: "a session", Chosen: ChosenSession, Choices: SessionChoices },
  imports: { noun: "an import", Chosen: ChosenImport, Choices: ImportChoices },
};

export function SidePicker({ kind, side, sides, onChoose }: ChoicesProps & { kind: CompareKind; side: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const { noun, Chosen, Choices } = KINDS[kind];
  const id = sides[side];
  return (
    <fieldset className="flex min-w-0 flex-col">
      <legend className="mb-1 font-medium">{side}</legend>
      <Dialog
        wide
        open={open}
        onOpenChange={setOpen}
        title={`${side}: choose ${noun}`}
        trigger={
          <button
            type="button"
            className="flex min-h-13 w-full flex-1 items-center gap-2 rounded-md border border-line-strong bg-surface px-3 py-1.5 hover:bg-page"
          >
            {id ? <Chosen key={id} id={id} /> : <Hint>Choose {noun}</Hint>}
            <Search aria-hidden className="size-3.5 shrink-0 text-muted" />
          </button>
        }
      >
        <Choices
          sides={sides}
          onChoose={(chosen) => {
            setOpen(false);
            onChoose(chosen);
          }}
        />
      </Dialog>
    </fieldset>
  );
}
