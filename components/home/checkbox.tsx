import type { ReactNode } from "react";

interface CheckboxProps {
  label: string;
  checked: boolean | "mixed";
  onChange: (checked: boolean) => void;
}

/** A checkbox for a table cell. Its label fills the cell, so a click anywhere in the cell toggles it. */
export function Checkbox({ label, checked, onChange }: CheckboxProps): ReactNode {
  return (
    <label className="flex cursor-pointer items-center py-2 pl-3">
      <input
        type="checkbox"
        aria-label={label}
        className="size-3.5 scroll-mb-28 cursor-pointer"
        checked={checked === true}
        ref={(input) => {
          if (input) input.indeterminate = checked === "mixed";
        }}
        onChange={({ target }) => onChange(target.checked)}
      />
    </label>
  );
}
