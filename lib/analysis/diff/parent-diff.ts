import { groupBy } from "@/lib/model/maps";
import type { Findings, Occurrence } from "../blame/findings";
import type { Compactions } from "../link/compaction";
import type { Link } from "../link/link";
import type { Reply } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, type PlacedContent, pathOf } from "../read/history";
import { comparePrefixes, messageChanges, type Prefix, setupChanges } from "./prefix";

/** Each request against its parent and the parent's reply: where an edit first shows, whether or not it does harm. */

/** A turn's content and the places of its thinking among it, without the blocks that `other` lacks. */
function shapeOf(turn: AssistantTurn, other: AssistantTurn): string {
  const kept = new Set(other.thinking.map(({ thinking }) => thinking.signature));
  return turn.messages
    .flatMap((message) => message.blocks)
    .flatMap((block) => (block.kind === "content" ? block.hash : kept.has(block.signature) ? block.signature : []))
    .join();
}

/** Whether the first replay of a logged reply already differs from it. */
export function wasReshaped({ turn, firstReplay, inferred }: Reply): boolean {
  return !inferred && firstReplay !== null && shapeOf(turn, firstReplay.turn) !== shapeOf(firstReplay.turn, turn);
}

export function sharedPrefixes(exchange: Exchange, { parent, shared }: Link): [Prefix, Prefix] {
  return [
    { exchange: parent, turn: shared.before, end: shared.before.end },
    { exchange, turn: shared.after, end: shared.after.end },
  ];
}

export function noteEdits(exchange: Exchange, link: Link, compactions: Compactions, findings: Findings): Occurrence[] {
  const between = sharedPrefixes(exchange, link);
  const likeness = comparePrefixes(...between, compactions);
  // The end of a reply that was cut off is not in the log, so its replay cannot be held against it.
  const cutOff = link.parent.logged.response?.partial === true && !link.shared.reply.inferred;
  const changes = [
    ...setupChanges(...between, likeness),
    ...(likeness.messages === "differs" ? messageChanges(...between, compactions, wasReshaped(link.shared.reply)) : []),
  ].filter((change) => !(cutOff && change.cause === "reply_reshaped"));
  return [...groupBy(changes, (change) => change.cause)].map(([cause, own]) =>
    findings.note(cause, "note", { exchange, between, changes: own }),
  );
}

/** The pairs of content that two equal histories do not share, which are the only ones that can differ in layout. */
function* unsharedPairs(before: PlacedContent | null, after: PlacedContent | null): Generator<[PlacedContent, PlacedContent]> {
  for (let [a, b] = [before, after]; a && b && a !== b && a.historyHash === b.historyHash; [a, b] = [a.previous, b.previous])
    yield [a, b];
}

/** Differences that the check ignores and that the prompt cache, or a reader, does not. */
export function noteHarmlessDifferences(exchange: Exchange, link: Link, findings: Findings): void {
  const { parent, shared } = link;
  const between = sharedPrefixes(exchange, link);
  const cacheOnly = (path: string, detail: string): void =>
    void findings.note("cache_only", "note", { exchange, path, detail, between });

  if (parent.tools.hash === exchange.tools.hash && parent.tools.layout !== exchange.tools.layout)
    cacheOnly("tools", "The order of the tools, or of keys in a schema,");
  const pairs = [...unsharedPairs(shared.before.from.end, shared.after.from.end)].reverse();
  const reordered = pairs.find(([a, b]) => a.content.inputLayout !== b.content.inputLayout);
  if (reordered) cacheOnly(`${pathOf(reordered[1])}.input`, "The order of keys in a tool call's input");
  for (const name of ["tool_choice", "speed"]) {
    if (JSON.stringify(parent.params[name] ?? null) !== JSON.stringify(exchange.params[name] ?? null))
      cacheOnly(name, `The ${name} parameter`);
  }

  const moved = pairs.find(([a, b]) => a.content.mediaUrls !== b.content.mediaUrls);
  if (moved) findings.note("media_url_changed", "note", { exchange, path: pathOf(moved[1]), between });
  const otherHost = exchange.platform !== "anthropic" && exchange.platform !== "unknown";
  if (otherHost && parent.system.attribution !== exchange.system.attribution)
    findings.note("attribution_block", "note", { exchange, path: "system.0", between });
}
