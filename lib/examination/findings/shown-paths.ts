import type { Occurrence } from "@/lib/analysis/blame/findings";
import { toClientPath } from "@/lib/analysis/read/chat-paths";
import { CAUSES, type Cause } from "@/lib/causes/causes";

/** An occurrence's path as people see it, which for the chat shape is the path in the client's own body. */
export function showOccurrencePath({ exchange, path, finding, changes }: Occurrence<Cause>): string | null {
  const isMissing = CAUSES[finding.cause].shownAs === "removed" || changes[0]?.kind === "removed";
  return path && toClientPath(exchange, path, isMissing);
}
