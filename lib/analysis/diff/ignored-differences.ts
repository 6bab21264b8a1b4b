import type { Json } from "@/lib/base/json";
import type { Exchange } from "../read/exchange";
import { listContent } from "../read/history/nodes";
import { listMessages } from "../read/history/walks";
import type { Message } from "../read/message";

type IgnoredDifference = { path: string; reason: string };

const MAX_LISTED = 20;

const stringifyWithoutMarkers = (value: Json): string =>
  JSON.stringify(value, (key, member) => (key === "cache_control" ? undefined : member));

const isParamDifferent = (a: Exchange, b: Exchange, name: string): boolean =>
  JSON.stringify(a.params[name] ?? null) !== JSON.stringify(b.params[name] ?? null);

function explainIgnoredDifference(before: Message, after: Message): string | null {
  const old = listContent([before]);
  const current = listContent([after]);
  if (old.map(({ hash }) => hash).join() !== current.map(({ hash }) => hash).join()) return null;
  if (before.blocks.length !== after.blocks.length)
    return "Only the thinking blocks differ. That is not an edit of the message, but each block must still follow the same block as before.";
  if (old.some((content, index) => content.mediaUrls !== current[index]?.mediaUrls))
    return "A media URL differs. The API compares the bytes behind it, which a log cannot show.";
  return stringifyWithoutMarkers(before.read()) === stringifyWithoutMarkers(after.read())
    ? "A cache_control marker or the JSON layout differs."
    : "The same content is spelled differently: key order, a string for one text block, whitespace at the edges, or a default.";
}

/** The differences between two requests that the API ignores when it verifies signatures, each with the reason to show. */
export function listIgnoredDifferences(before: Exchange, after: Exchange): IgnoredDifference[] {
  const ignored: IgnoredDifference[] = [];
  const bothSendSetup = before.continuesId === null && after.continuesId === null;
  if (bothSendSetup && before.system.hash === after.system.hash && before.logged.system !== after.logged.system)
    ignored.push({ path: "system", reason: "Only its layout, a cache_control marker or the billing header block differs." });
  if (bothSendSetup && before.tools.hash === after.tools.hash && before.logged.tools !== after.logged.tools)
    ignored.push({ path: "tools", reason: "Only the order, a default, a cache_control marker or a deferred tool differs." });
  for (const name of new Set([...Object.keys(before.params), ...Object.keys(after.params)])) {
    if (isParamDifferent(before, after, name))
      ignored.push({ path: name, reason: "Signatures do not cover request parameters." });
  }

  const later = listMessages(after.history);
  for (const [index, message] of listMessages(before.history).entries()) {
    if (ignored.length >= MAX_LISTED) break;
    const current = later[index];
    const reason = current && current !== message ? explainIgnoredDifference(message, current) : null;
    if (reason) ignored.push({ path: `messages.${index}`, reason });
  }
  return ignored.slice(0, MAX_LISTED);
}
