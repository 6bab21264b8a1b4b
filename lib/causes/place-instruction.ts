import { messagesUpTo } from "@/lib/analysis/read/history";
import type { Remedy, Subject } from "./rule";

/** Moves a system-role message to just after the user messages that follow it. With none, it has to wait for one. */
export function afterUserMessage({ exchange, detail }: Subject<{ path: string }>, advice: string): Remedy {
  const from = Number(detail.path.split(".")[1]);
  const later = messagesUpTo(exchange.history).slice(from + 1);
  const reply = later.findIndex(({ role }) => role === "assistant");
  const last = later.slice(0, reply < 0 ? undefined : reply).findLastIndex(({ role }) => role === "user");
  return { advice, steps: [last < 0 ? { do: "remove", path: detail.path } : { do: "move_message", from, to: from + 1 + last }] };
}
