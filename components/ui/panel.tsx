import { type ReactNode, useId } from "react";
import { joinClasses } from "./classes";

interface PanelProps {
  title: string;
  /** Shown after the title. */
  badge?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** A titled region. Its body has no padding, so that a table can reach the edges. */
export function Panel({ title, badge, description, actions, className, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className={joinClasses("panel min-w-0", className)}>
      <div className="px-3 py-2">
        <div className="flex min-h-7 flex-wrap items-center gap-x-2 gap-y-1">
          <h2 id={id} className="font-semibold">
            {title}
          </h2>
          {badge}
          {actions && <div className="ml-auto flex flex-wrap items-center gap-1">{actions}</div>}
        </div>
        {description && <p className="text-muted text-xs">{description}</p>}
      </div>
      {children}
    </section>
  );
}
