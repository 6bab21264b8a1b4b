import { asObject, asString } from "@/lib/base/json";
import { joinReadableText } from "@/lib/log/content-text";
import type { Change, ChangedContent } from "./change";

/**
 * Tells a gateway's edits from its translation, between a client's record in OpenAI's chat shape and the upstream record.
 *
 * The import and the gateway each translate the chat shape in their own way. LiteLLM, for example, moves later system messages
 * into `system`, fills in a tool's schema and fetches images. None of that is a change that the gateway made to the conversation.
 *
 * Invariant: a change is kept only if it is in words that every translation passes on: the system text, the names and descriptions
 * of the client's tools, and the text, calls and results of the messages.
 */

const PASSED_ON_TYPES = ["text", "tool_use", "tool_result"];

const isSystemText = ({ part }: Change, { role }: ChangedContent): boolean => part === "system" || role === "system";

/** One side's changed system text, whether it stands in `system` or in a message, without the spacing that joining adds. */
function readSystemText(changes: Change[], side: "before" | "after"): string {
  const contents = changes.flatMap((change) => change[side].filter((content) => isSystemText(change, content)));
  return joinReadableText(contents).replace(/\s/g, "");
}

function changesOwnTool({ kind, path, before, after }: Change): boolean {
  const isOwnTool = [...before, ...after].every(({ read }) => asString(asObject(read()).type) === null);
  return isOwnTool && (kind === "added" || kind === "removed" || path.endsWith(".description"));
}

function changesWords({ kind, before, after }: Change): boolean {
  const isPassedOn = ({ role, type = "" }: ChangedContent): boolean => role !== "system" && PASSED_ON_TYPES.includes(type);
  return kind !== "moved" && [...before, ...after].some(isPassedOn);
}

export function dropTranslation(changes: Change[]): Change[] {
  const changesSystem = readSystemText(changes, "before") !== readSystemText(changes, "after");
  return changes.filter((change) => {
    if (change.part === "system") return changesSystem;
    return change.part === "tools" ? changesOwnTool(change) : changesWords(change);
  });
}
