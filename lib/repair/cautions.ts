import type { JudgedBlock } from "@/lib/analysis/judge/judgement";
import type { Removal } from "@/lib/analysis/judge/removable-blocks";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { groupBy } from "@/lib/base/maps";
import { counted, listed } from "@/lib/base/words";
import { hasCaveat } from "@/lib/log/log";
import { isMasked } from "@/lib/log/masks";

/** What to know before sending a repaired request. No sentence holds text from the log. */

const WHY_REMOVED: Record<Exclude<Removal, "fails">, string> = {
  hidden_edit:
    "the API names only the first block that fails, and the edit, which the log does not show, lies before all later ones too",
  adjacent: "thinking blocks with nothing between them go all or none, and one of them is missing, out of order or fails",
  chain: "the chain of thinking may have no gap, so one side of the gap must go, and this side has no more blocks than the other",
  after_repair: "the text that now fills an emptied message is an edit to every block after it",
};

const PARTS = { system: "its system prompt", tools: "its tools", messages: "part of its messages" };

/** For blocks that leave although no verdict or report is against them. */
export function removalCautions(removed: Map<JudgedBlock, Removal>): string[] {
  const sound = [...removed].filter(([{ verdict }, why]) => why === "adjacent" || verdict !== "prefix_mismatch");
  return [...groupBy(sound, ([, why]) => why)].flatMap(([why, blocks]) => {
    if (why === "fails") return [];
    const held = blocks.every(([{ verdict }]) => verdict === "valid");
    const which = held ? " that held so far" : "";
    return `The repair takes out ${counted(blocks.length, "block")}${which}: ${WHY_REMOVED[why]}.`;
  });
}

/** Where the body is not all that was sent, or the API had something else against it. */
export function requestCautions({ logged, error }: Exchange, body: string, converse: boolean, restores: boolean): string[] {
  const lacking = listed(logged.unlogged.map((part) => PARTS[part]));
  const otherRefusal =
    !restores && logged.response?.status === 400 && error?.kind !== "prefix_mismatch" && !error?.kind.startsWith("signature");
  return [
    lacking !== "" &&
      `The log lacks part of this request: ${lacking}. Do not send this body: remove the same blocks from your own copy.`,
    hasCaveat(logged, "translated") &&
      "This body is rebuilt from a trace, and lacks its settings. Do not send it: remove the same blocks from your own copy.",
    isMasked(body) &&
      "The logger masked or cut part of this request. Do not send this body: remove the same blocks from your own copy.",
    /":"\(masked\)"|#query-[\w-]{8}"|\/masked-[\da-f]{8}[/"#]/.test(body) &&
      "A token, a user id or part of a URL was masked on import. Put it back before you send this body.",
    converse &&
      "This Converse body is rebuilt from what the import keeps. Add any other settings again, such as guardrailConfig or requestMetadata.",
    otherRefusal && "The logged 400 does not say that a signature failed, so removing blocks may not be enough.",
  ].filter((caution) => caution !== false);
}
