import type { Compactions } from "../link/compaction";
import type { ParentLink } from "../link/link";
import { isIncomplete, type Reply } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, getContentPath } from "../read/history";
import { labelActs } from "./acts";
import type { Change } from "./change";
import { comparePrefixes, diffMessages, diffSetup, type Prefix, wholeTurn } from "./prefix";

/** Each request against its parent and the parent's reply: where an edit first shows, whether or not it does harm. */

/** A turn's content and the places of its thinking among it, without the blocks that `other` lacks. */
function serialiseShape(turn: AssistantTurn, other: AssistantTurn): string {
  const kept = new Set(other.thinking.map(({ thinking }) => thinking.signature));
  return turn.messages
    .flatMap((message) => message.blocks)
    .flatMap((block) => (block.kind === "content" ? block.hash : kept.has(block.signature) ? block.signature : []))
    .join();
}

/** Whether the first replay of a logged reply already differs from it. */
export function wasReshaped({ turn, firstReplay, inferred }: Reply): boolean {
  return !inferred && firstReplay !== null && serialiseShape(turn, firstReplay.turn) !== serialiseShape(firstReplay.turn, turn);
}

/** How two prefixes of one reply differ. */
export function changesBetween(between: [Prefix, Prefix], reply: Reply | undefined, compactions: Compactions): Change[] {
  const likeness = comparePrefixes(...between, compactions);
  const changes = [
    ...diffSetup(...between, likeness),
    ...(likeness.messages === "differs" ? diffMessages(...between, compactions, reply ? wasReshaped(reply) : false) : []),
  ];
  return labelActs(changes, between);
}

export function sharedPrefixes(exchange: Exchange, { parent, shared }: ParentLink): [Prefix, Prefix] {
  return [wholeTurn(parent, shared.before), wholeTurn(exchange, shared.after)];
}

export function diffAgainstParent(exchange: Exchange, link: ParentLink, compactions: Compactions): Change[] {
  const changes = changesBetween(sharedPrefixes(exchange, link), link.shared.reply, compactions);
  // The end of a reply that was cut off is not in the log, so its replay cannot be held against it.
  const cutOff = isIncomplete(link.parent) && !link.shared.reply.inferred;
  return changes.filter((change) => !(cutOff && change.cause === "reply_reshaped"));
}

/** The path of the first content that equals the parent's and yet differs in a trait that the check ignores. */
export function firstRespelled({ shared }: ParentLink, trait: "inputLayout" | "mediaUrls"): string | null {
  let path: string | null = null;
  // What the two histories share is the same in every way.
  for (let [a, b] = [shared.before.from.end, shared.after.from.end]; a && b && a !== b; [a, b] = [a.previous, b.previous]) {
    if (a.historyHash !== b.historyHash) break;
    if (a.content[trait] !== b.content[trait]) path = getContentPath(b);
  }
  return path;
}
