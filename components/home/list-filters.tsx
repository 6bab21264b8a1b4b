"use client";

import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/input";
import { STATUS_LABELS, STATUSES } from "@/lib/base/vocabulary";
import type { ListParams } from "@/lib/client/list-params";
import { useFilterChoices } from "@/lib/client/overview";
import { FilterSelect, ScopeFilters } from "./scope-filters";

interface ListFiltersProps {
  params: ListParams;
  onChange: (changes: Partial<ListParams>) => void;
  /** Null if no filter is set. */
  onClear: (() => void) | null;
}

/** A filter that has no control of its own: a link sets it, and this button removes it. */
function LinkedFilter({ label, onRemove }: { label: string; onRemove: () => void }): ReactNode {
  return (
    <Button aria-pressed onClick={onRemove}>
      {label} <X />
    </Button>
  );
}

export function ListFilters({ params, onChange, onClear }: ListFiltersProps): ReactNode {
  const choices = useFilterChoices(params);
  const causes = new Map(choices.causes.map(({ fingerprint, label }) => [fingerprint, label]));
  const reasonLabel = choices.reasons.find(({ reason }) => reason === params.reason)?.label ?? params.reason;
  return (
    <search className="flex flex-wrap items-center gap-2">
      <Input
        type="search"
        aria-label="Search sessions"
        placeholder="Search titles, tags and files"
        maxLength={200}
        className="grow basis-48 max-sm:basis-full"
        value={params.q ?? ""}
        onChange={({ target }) => onChange({ q: target.value || null })}
      />
      <FilterSelect
        label="Status"
        value={params.status}
        choices={STATUSES}
        nameOf={(status) => STATUS_LABELS[status]}
        onChange={(status) => onChange({ status })}
      />
      <FilterSelect
        label="Cause"
        value={params.cause}
        choices={[...causes.keys()]}
        nameOf={(cause) => causes.get(cause) ?? cause}
        onChange={(cause) => onChange({ cause })}
      />
      <ScopeFilters scope={params} onChange={onChange} />
      {params.import !== null && <LinkedFilter label="From one import" onRemove={() => onChange({ import: null })} />}
      {params.samples !== null && (
        <LinkedFilter
          label={params.samples === "hide" ? "Without samples and test runs" : "Only samples and test runs"}
          onRemove={() => onChange({ samples: null })}
        />
      )}
      {params.reason !== null && <LinkedFilter label={`Rewrites: ${reasonLabel}`} onRemove={() => onChange({ reason: null })} />}
      {params.agreement !== null && (
        <LinkedFilter label={`The API ${params.agreement} with our verdict`} onRemove={() => onChange({ agreement: null })} />
      )}
      {onClear && (
        <Button variant="ghost" onClick={onClear}>
          Clear filters
        </Button>
      )}
    </search>
  );
}
