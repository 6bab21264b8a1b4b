import type { JudgedBlock } from "@/lib/analysis/judge/judgement";
import type { Removal } from "@/lib/analysis/judge/removable-blocks";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { groupBy } from "@/lib/base/maps";
import { formatCount, formatList } from "@/lib/base/words";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat } from "@/lib/log/log";
import { isMasked } from "@/lib/log/masks";

/** Writes the warnings that come with a repaired request. None of them holds log text. */

const WHY_REMOVED: Record<Exclude<Removal, "fails">, string> = {
  hidden_edit:
    "the API names only the first block that fails, and the edit, which the log does not show, lies before all later ones too",
  adjacent: "thinking blocks with nothing between them go all or none, and one of them is missing, out of order or fails",
  chain: "the chain of thinking may have no gap, so one side of the gap must go, and this side has no more blocks than the other",
  after_repair: "the text that now fills an emptied message is an edit to every block after it",
};

const PART_NAMES = { system: "its system prompt", tools: "its tools", messages: "part of its messages" };

/** Matches what the import leaves in place of a token, a user id, or a URL's query or path. */
const MASKED_ON_IMPORT = /":"\(masked\)"|#query-[\w-]{8}"|\/masked-[\da-f]{8}[/"#]/;

/** Explains each removal that would otherwise surprise, because neither a verdict nor the API says that the block fails. */
export function listRemovalCautions(removed: Map<JudgedBlock, Removal>): string[] {
  const surprising = [...removed].filter(([{ verdict }, reason]) => reason === "adjacent" || verdict !== "prefix_mismatch");
  return [...groupBy(surprising, ([, reason]) => reason)].flatMap(([reason, blocks]) => {
    if (reason === "fails") return [];
    const wereValid = blocks.every(([{ verdict }]) => verdict === "valid");
    return `The repair takes out ${formatCount(blocks.length, "block")}${wereValid ? " that had stayed valid" : ""}: ${WHY_REMOVED[reason]}.`;
  });
}

/** Warns if the repaired body is not exactly what the client sent, or if the API refused the request for another reason. */
export function listRequestCautions(
  { logged, error }: Exchange,
  body: string,
  { isConverse, restoresReply }: { isConverse: boolean; restoresReply: boolean },
): string[] {
  const missingParts = formatList(logged.unlogged.map((part) => PART_NAMES[part]));
  const isSignatureError = error?.kind === "prefix_mismatch" || error?.kind.startsWith("signature");
  const hasOtherRefusal = !restoresReply && logged.response?.status === 400 && !isSignatureError;
  return [
    missingParts !== "" &&
      `The log lacks part of this request: ${missingParts}. Do not send this body: remove the same blocks from your own copy.`,
    hasCaveat(logged, "translated") &&
      "This body is rebuilt from a trace, and lacks its settings. Do not send it: remove the same blocks from your own copy.",
    wasChatShaped({ logged }) &&
      "This body is a translation from OpenAI's chat shape. Do not send it: remove the same thinking from your own copy.",
    isMasked(body) &&
      "The logger masked or cut part of this request. Do not send this body: remove the same blocks from your own copy.",
    MASKED_ON_IMPORT.test(body) &&
      "A token, a user id or part of a URL was masked on import. Put it back before you send this body.",
    isConverse &&
      "This Converse body is rebuilt from what the import keeps. Add any other settings again, such as guardrailConfig or requestMetadata.",
    hasOtherRefusal && "The logged 400 does not say that a signature failed, so removing blocks may not be enough.",
  ].filter((caution) => caution !== false);
}
