import { type ReactNode, useId } from "react";
import { SHARE_LEVELS, type ShareLevel } from "@/lib/base/vocabulary";
import { LEVEL_LABELS, LEVEL_MEANINGS } from "@/lib/protocol/share-levels";

export function LevelChoice({ level, onChange }: { level: ShareLevel; onChange: (level: ShareLevel) => void }): ReactNode {
  const name = useId();
  return (
    <fieldset className="grid gap-2 sm:grid-cols-3">
      <legend className="mb-1 font-medium">What it shows</legend>
      {SHARE_LEVELS.map((choice) => (
        <label
          key={choice}
          className="grid cursor-pointer grid-cols-[auto_1fr] content-start items-center gap-x-2 rounded-md border border-line-strong p-2.5 has-checked:border-accent has-checked:bg-accent-soft"
        >
          <input type="radio" name={name} checked={choice === level} onChange={() => onChange(choice)} />
          <span className="font-medium">{LEVEL_LABELS[choice]}</span>
          <span className="col-start-2 text-muted text-xs">{LEVEL_MEANINGS[choice]}</span>
        </label>
      ))}
    </fieldset>
  );
}
