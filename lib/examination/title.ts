import { listContent } from "@/lib/analysis/read/history/nodes";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { asObject, asString } from "@/lib/base/json";
import { toExcerpt } from "@/lib/base/words";
import { type Examination, getConversation, revealStages } from "./examination";

const TITLE_LENGTH = 80;
/** Only this many messages at the start of a conversation are searched for a title. */
const OPENING_MESSAGES = 4;
const OPENING_TAG = /^<([\w-]{1,40})>/;

/** Used where the log has no text to make a title from. Summaries store these, so they are part of the result stamp. */
export const FALLBACK_TITLES = { conversation: "Untitled conversation", session: "Empty session" };

/** Agents put context in tags before what the person typed: `<env>…</env> Fix the bug` becomes `Fix the bug`. */
function stripLeadingTags(text: string): string {
  let rest = text.trimStart();
  for (let tag = OPENING_TAG.exec(rest); tag; tag = OPENING_TAG.exec(rest)) {
    const closingTag = `</${tag[1]}>`;
    const end = rest.indexOf(closingTag);
    if (end < 0) break;
    rest = rest.slice(end + closingTag.length).trimStart();
  }
  return rest;
}

/** Titles a conversation with the first thing that the user asked. */
export function makeConversationTitle(examination: Examination, conversationIndex: number): string {
  const [first] = getConversation(revealStages(examination), conversationIndex).requests;
  const opening = first ? listMessages(first.exchange.history).slice(0, OPENING_MESSAGES) : [];
  const userTexts = listContent(opening)
    .filter(({ role, type }) => role === "user" && type === "text")
    .map((content) => asString(asObject(content.read()).text) ?? "");
  const question = userTexts.map(stripLeadingTags).find(Boolean) ?? userTexts[0] ?? "";
  return toExcerpt(examination.mask().text(question), TITLE_LENGTH) || FALLBACK_TITLES.conversation;
}

/** Titles a session after its longest conversation, because the others tend to be subagents and side calls. */
export function makeSessionTitle(examination: Examination): string {
  const [longest] = revealStages(examination).conversations.toSorted((a, b) => b.requests.length - a.requests.length);
  return longest ? makeConversationTitle(examination, longest.index) : FALLBACK_TITLES.session;
}
