import { Keyboard } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { TABS } from "@/lib/client/session-place";
import { listBreaks, locateAmongBreaks } from "@/lib/view/timeline/breaks";
import { useScreenState } from "./screen-state";

const KEYS = [
  [["←", "→"], "Previous or next request"],
  [["↑", "↓"], "Previous or next edit or thinking block in the request"],
  [["Page Up", "Page Down"], "Ten requests back or forward"],
  [["Home", "End"], "First or last request"],
  [["n", "p"], "Next or previous break"],
  [["1", "2", "3", "4"], "Timeline, Cost, Conversation, Checks"],
  [["?"], "This help"],
] as const;

/** A key press is no shortcut if it goes to a form control, a dialog or a menu, or is held with Ctrl, Alt or Meta. */
function isShortcut(event: KeyboardEvent): boolean {
  const taken = event.target instanceof Element && event.target.closest("input, textarea, select, [role=dialog], [role=menu]");
  return !(taken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
}

/** Handles the keys that work anywhere on the session screen, and shows the dialog that lists all keys. */
export function Shortcuts(): ReactNode {
  const { outline, selection, select, go } = useScreenState();
  const [open, setOpen] = useState(false);

  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    if (!isShortcut(event)) return;
    const tab = TABS[Number(event.key) - 1];
    if (tab) go({ tab });
    else if (event.key === "?") setOpen(true);
    else if (event.key === "n" || event.key === "p") {
      const stop = locateAmongBreaks(listBreaks(outline), selection)[event.key === "n" ? "next" : "previous"];
      if (stop) select(stop, { pane: "selected" });
    }
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);

  return (
    <Dialog
      title="Keys"
      description="The arrow keys, Page Up, Page Down, Home and End work while the timeline has the focus."
      open={open}
      onOpenChange={setOpen}
      trigger={
        <Button variant="ghost" size="sm" className="max-sm:hidden">
          <Keyboard /> Keys
        </Button>
      }
    >
      <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-2">
        {KEYS.map(([keys, action]) => (
          <div key={action} className="contents">
            <dt className="flex gap-1">
              {keys.map((key) => (
                <kbd
                  key={key}
                  className="min-w-5 rounded border border-line-strong bg-subtle px-1 text-center font-sans text-xs leading-5"
                >
                  {key}
                </kbd>
              ))}
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
