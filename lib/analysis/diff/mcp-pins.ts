import { asArray, asObject, type Json } from "@/lib/base/json";
import { canonicaliseTool } from "@/lib/model/canonical";
import type { Exchange } from "../read/exchange";
import { getTraits } from "../read/message-traits";
import type { Change } from "./change";

/**
 * An MCP toolset's `tools` field pins the list that the API would otherwise fetch. Pinning the very list that it had fetched is
 * not an edit.
 */

const serialiseToolSet = (tools: Json | undefined): string =>
  asArray(tools)
    .map((tool) => JSON.stringify(canonicaliseTool(tool)))
    .sort()
    .join();

function findListedTools({ replied, history }: Exchange, server: Json | undefined): Json | undefined {
  const listings = getTraits(replied ?? history).listings.map(({ read }) => asObject(read()));
  return listings.findLast((listing) => listing.mcp_server_name === server)?.tools;
}

/**
 * Returns nothing for a change that only pins the fetched list, a masked change if the log does not show that list, and else the
 * change.
 */
export function dropIfOnlyPinning(change: Change, then: Exchange, now: Exchange): Change[] {
  if (change.kind !== "changed" || !/^tools\.\d+\.tools$/.test(change.path)) return [change];
  const { tools: oldPin, ...old } = asObject(change.before[0]?.read());
  const { tools: pin, ...current } = asObject(change.after[0]?.read());
  if (old.type !== "mcp_toolset" || JSON.stringify(old) !== JSON.stringify(current)) return [change];
  const before = oldPin ?? findListedTools(then, old.mcp_server_name);
  const after = pin ?? findListedTools(now, old.mcp_server_name);
  if (before === undefined || after === undefined) return [{ ...change, masked: true }];
  return serialiseToolSet(before) === serialiseToolSet(after) ? [] : [change];
}
