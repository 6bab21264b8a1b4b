import type { Compactions } from "../link/compaction";
import type { ParentLink } from "../link/link";
import { isIncomplete, type Reply } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, getContentPath } from "../read/history/nodes";
import { labelActs } from "./acts";
import type { Change } from "./change";
import { comparePrefixes, diffMessages, diffSetup, type Prefix, toWholeTurnPrefix } from "./prefix";

/** Compares a request with its parent and the parent's reply. This is where an edit first shows, whether or not it does harm. */

/**
 * A turn's content hashes and signatures in their order. Blocks that `other` lacks are left out, because stripping is not
 * reshaping.
 */
function serialiseShape(turn: AssistantTurn, other: AssistantTurn): string {
  const kept = new Set(other.thinking.map(({ thinking }) => thinking.signature));
  return turn.messages
    .flatMap((message) => message.blocks)
    .flatMap((block) => {
      if (block.kind === "content") return block.hash;
      return kept.has(block.signature) ? block.signature : [];
    })
    .join();
}

/** Whether the first replay of a logged reply already differs from it. */
export function wasReshaped({ turn, firstReplay, inferred }: Reply): boolean {
  return !inferred && firstReplay !== null && serialiseShape(turn, firstReplay.turn) !== serialiseShape(firstReplay.turn, turn);
}

/** The changes between two prefixes that end in the same reply. */
export function diffPrefixPair(between: [Prefix, Prefix], reply: Reply | undefined, compactions: Compactions): Change[] {
  const likeness = comparePrefixes(...between, compactions);
  const changes = [
    ...diffSetup(...between, likeness),
    ...(likeness.messages === "differs" ? diffMessages(...between, compactions, reply ? wasReshaped(reply) : false) : []),
  ];
  return labelActs(changes, between);
}

/** The parent's and the request's prefix, each up to the end of the turn that they have in common. */
export function getSharedPrefixes(exchange: Exchange, { parent, shared }: ParentLink): [Prefix, Prefix] {
  return [toWholeTurnPrefix(parent, shared.before), toWholeTurnPrefix(exchange, shared.after)];
}

export function diffAgainstParent(exchange: Exchange, link: ParentLink, compactions: Compactions): Change[] {
  const changes = diffPrefixPair(getSharedPrefixes(exchange, link), link.shared.reply, compactions);
  // The log lacks the end of a reply that was cut off, so a replay that differs from it proves nothing.
  const isCutOff = isIncomplete(link.parent) && !link.shared.reply.inferred;
  return changes.filter((change) => !(isCutOff && change.cause === "reply_reshaped"));
}

/** The path of the first content that the API takes as equal to the parent's, but whose key order or media URL differs. */
export function findRespelledPath({ shared }: ParentLink, trait: "inputLayout" | "mediaUrls"): string | null {
  let path: string | null = null;
  let old = shared.before.from.end;
  let current = shared.after.from.end;
  // Once the two lists reach a common node, everything before it is identical.
  while (old && current && old !== current && old.historyHash === current.historyHash) {
    if (old.content[trait] !== current.content[trait]) path = getContentPath(current);
    old = old.previous;
    current = current.previous;
  }
  return path;
}
