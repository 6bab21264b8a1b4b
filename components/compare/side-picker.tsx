"use client";

import { type ReactNode, useState } from "react";
import { Input, Select } from "@/components/ui/input";
import { Notice } from "@/components/ui/notice";
import { useSessionList } from "@/lib/client/list";
import { useImportList } from "@/lib/client/overview";
import { STATUS_LABELS } from "@/lib/model/vocabulary";
import { counted } from "@/lib/model/words";

interface SidePickerProps {
  label: string;
  value: string | null;
  onChange: (id: string | null) => void;
}

interface PickerProps extends SidePickerProps {
  /** The newest that match the search. Undefined while they load. */
  choices: { id: string; name: string }[] | undefined;
  error: Error | null;
  search: string;
  onSearch: (search: string) => void;
}

function Picker({ label, value, onChange, choices, error, search, onSearch }: PickerProps): ReactNode {
  const prompt = choices?.length === 0 ? "Nothing found" : "Choose from the newest, or search";
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 font-medium">{label}</legend>
      <div className="flex gap-2">
        <Select
          aria-label={label}
          className="flex-1 truncate"
          value={value ?? ""}
          onChange={({ target }) => onChange(target.value || null)}
        >
          <option value="">{choices ? prompt : "Loading…"}</option>
          {value && !choices?.some(({ id }) => id === value) && <option value={value}>The one chosen</option>}
          {choices?.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
        <Input
          type="search"
          aria-label={`Search for ${label.toLowerCase()}`}
          placeholder="Search"
          maxLength={200}
          className="w-28"
          value={search}
          onChange={({ target }) => onSearch(target.value)}
        />
      </div>
      {error && <Notice tone="break">{error.message}</Notice>}
    </fieldset>
  );
}

const when = (at: string): string =>
  new Date(at).toLocaleString("en-US", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export function SessionPicker(props: SidePickerProps): ReactNode {
  const [search, setSearch] = useState("");
  const { data, error } = useSessionList({ q: search || null });
  const choices = data?.sessions.map(({ id, title, status, activeAt }) => ({
    id,
    name: `${title} · ${status ? STATUS_LABELS[status] : "Analysing"} · ${when(activeAt)}`,
  }));
  return <Picker {...props} choices={choices} error={error} search={search} onSearch={setSearch} />;
}

export function ImportPicker(props: SidePickerProps): ReactNode {
  const [search, setSearch] = useState("");
  const { data, error } = useImportList(search);
  const choices = data?.imports.map(({ id, name, requests, createdAt }) => ({
    id,
    name: `${name} · ${counted(requests, "request")} · ${when(createdAt)}`,
  }));
  return <Picker {...props} choices={choices} error={error} search={search} onSearch={setSearch} />;
}
