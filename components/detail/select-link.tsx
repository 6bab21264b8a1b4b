import type { ReactNode } from "react";
import { IN_TIMELINE, useScreenState } from "@/components/session/screen-state";
import { Prose } from "@/components/ui/code-block";
import { describeSelection } from "@/lib/view/timeline/names";
import { pointAtEdit, type Selection } from "@/lib/view/timeline/selection";

/** A link that changes the selection and switches to the Timeline tab. */
export function SelectLink({ to, children }: { to: Selection; children: ReactNode }): ReactNode {
  const { select } = useScreenState();
  return (
    <button type="button" className="link text-left" onClick={() => select(to, IN_TIMELINE)}>
      {children}
    </button>
  );
}

export function EditLinks({ editIndexes }: { editIndexes: number[] }): ReactNode {
  const { outline } = useScreenState();
  return (
    <ul>
      {editIndexes.map((index) => (
        <li key={index}>
          <SelectLink to={pointAtEdit(outline, index)}>
            <Prose text={describeSelection(outline, pointAtEdit(outline, index))} />
          </SelectLink>
        </li>
      ))}
    </ul>
  );
}
