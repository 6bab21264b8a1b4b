"use client";

import { type ReactNode, useState } from "react";
import { Input, Select } from "@/components/ui/input";
import { useInBrowser } from "@/components/ui/use-in-browser";
import type { ScopeParams } from "@/lib/client/list-params";
import { useFilterChoices } from "@/lib/client/overview";
import { EFFORTS } from "@/lib/model/api-terms";

interface FilterSelectProps<Value extends string> {
  label: string;
  value: Value | null;
  choices: readonly Value[];
  nameOf?: (value: Value) => string;
  onChange: (value: Value | null) => void;
}

/** A filter's drop-down. A value from the URL is listed even if no session has it. */
export function FilterSelect<Value extends string>(props: FilterSelectProps<Value>): ReactNode {
  const { label, value, choices, nameOf = String, onChange } = props;
  const values = [...new Set(value === null ? choices : [...choices, value])];
  return (
    <Select
      aria-label={label}
      value={value ?? ""}
      data-set={value !== null}
      className="w-32 truncate data-[set=true]:w-auto data-[set=true]:max-w-64 data-[set=true]:border-accent data-[set=true]:bg-accent-soft max-sm:w-28 max-sm:grow"
      onChange={({ target }) => onChange(values.find((choice) => choice === target.value) ?? null)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {values.map((choice) => (
        <option key={choice} value={choice}>
          {nameOf(choice)}
        </option>
      ))}
    </Select>
  );
}

interface ScopeFiltersProps {
  scope: ScopeParams;
  onChange: (changes: Partial<ScopeParams>) => void;
}

const RECENT_DAYS = ["7", "30", "90"];
const DATES = "dates";

/** Returns the first day of the last `days` days, as YYYY-MM-DD in UTC. */
const getPeriodStart = (days: string): string =>
  new Date(Date.now() - (Number(days) - 1) * 86_400_000).toISOString().slice(0, 10);

function Period({ scope: { from, to }, onChange }: ScopeFiltersProps): ReactNode {
  const [wantsDates, setWantsDates] = useState(false);
  const inBrowser = useInBrowser();
  const recent = RECENT_DAYS.find((days) => inBrowser && to === null && from === getPeriodStart(days));
  const hasDates = from !== null || to !== null;
  const periodInUrl = recent ?? (hasDates ? DATES : null);
  const period = wantsDates ? DATES : periodInUrl;

  function choose(choice: string | null): void {
    setWantsDates(choice === DATES);
    if (choice !== DATES) onChange({ from: choice && getPeriodStart(choice), to: null });
  }

  return (
    <>
      <FilterSelect
        label="Time"
        value={period}
        choices={[...RECENT_DAYS, DATES]}
        nameOf={(days) => (days === DATES ? "Dates (UTC)" : `Last ${days} days`)}
        onChange={choose}
      />
      {period === DATES && inBrowser && (
        <span className="flex items-center gap-1.5 text-muted">
          <Input
            type="date"
            aria-label="First day"
            max="9999-12-31"
            value={from ?? ""}
            onChange={({ target }) => onChange({ from: target.value || null })}
          />
          to
          <Input
            type="date"
            aria-label="Last day"
            max="9999-12-31"
            value={to ?? ""}
            onChange={({ target }) => onChange({ to: target.value || null })}
          />
        </span>
      )}
    </>
  );
}

/** The filters that the list and the overview share. */
export function ScopeFilters({ scope, onChange }: ScopeFiltersProps): ReactNode {
  const { models, tags } = useFilterChoices(scope);
  return (
    <>
      <FilterSelect label="Model" value={scope.model} choices={models} onChange={(model) => onChange({ model })} />
      <FilterSelect label="Effort" value={scope.effort} choices={EFFORTS} onChange={(effort) => onChange({ effort })} />
      <FilterSelect label="Tag" value={scope.tag} choices={tags} onChange={(tag) => onChange({ tag })} />
      <Period scope={scope} onChange={onChange} />
    </>
  );
}
