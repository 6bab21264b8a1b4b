import type { Conversation } from "@/lib/analysis/analysis";
import { contentIn, messagesUpTo } from "@/lib/analysis/read/history";
import { asObject, asString } from "@/lib/base/json";
import { excerpt } from "@/lib/base/words";
import type { SecretMask } from "./secrets/secret-mask";

const TITLE_LENGTH = 80;

/** Agents put context in tags before what the person typed. */
function ownWords(text: string): string {
  let rest = text.trimStart();
  for (let tag = /^<([\w-]{1,40})>/.exec(rest); tag; tag = /^<([\w-]{1,40})>/.exec(rest)) {
    const end = rest.indexOf(`</${tag[1]}>`);
    if (end < 0) break;
    rest = rest.slice(end + tag[0].length + 1).trimStart();
  }
  return rest;
}

/** The first thing that the user asked. */
export function titleOf({ requests: [first] }: Conversation, mask: SecretMask): string {
  const opening = first ? messagesUpTo(first.exchange.history).slice(0, 4) : [];
  const texts = contentIn(opening)
    .filter(({ role, type }) => role === "user" && type === "text")
    .map((content) => asString(asObject(content.read()).text) ?? "");
  return excerpt(mask.text(texts.map(ownWords).find(Boolean) ?? texts[0] ?? ""), TITLE_LENGTH) || "Untitled conversation";
}

/** A session is named after its longest conversation: the others tend to be subagents and side calls. */
export function sessionTitle(conversations: Conversation[], mask: SecretMask): string {
  const [main] = conversations.toSorted((a, b) => b.requests.length - a.requests.length);
  return main ? titleOf(main, mask) : "Empty session";
}
