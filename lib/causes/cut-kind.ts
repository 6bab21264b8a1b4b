import { counted } from "@/lib/model/words";
import type { Edit, Kind } from "./rule";

/** The one kind of the causes that take turns out of the history. */
export function turnsWere(how: string, label: string): Kind<Edit> {
  const say = ({ change: { before } }: Edit): string | null => {
    const replies = before.filter(({ role }, index) => role === "assistant" && before[index - 1]?.role !== "assistant").length;
    return replies > 0 ? `${counted(replies, "turn")} ${replies === 1 ? "was" : "were"} ${how}` : null;
  };
  return { id: "turns", is: () => true, label, say };
}
