import { editsSignedSummary } from "@/lib/analysis/blame/refusals";
import type { Act, Change } from "@/lib/analysis/diff/change";
import { findReorderedKeys } from "@/lib/analysis/diff/same-json";
import { identifyPass } from "@/lib/analysis/diff/substitutions";
import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { formatCount } from "@/lib/base/words";
import { keepEdit, resendChangedParts, resendMessages } from "../fixes/shared";
import type { Edit, Kind } from "../rule";
import { MAX_CHANGES, removesSecret } from "./secrets";

/**
 * Kinds for what a client can do to content anywhere in a request: move it, reserialise it, redact it, or fail to store it.
 * Several causes share them, so each factory takes the `place` to name in its labels, such as "the system prompt".
 */

type EditTest = (edit: Edit) => boolean;

/** A kind must fit every change of an edit, or its fix would leave some changes in place. */
export function matchEveryChange(fits: (change: Change, edit: Edit) => boolean): EditTest {
  return (edit) => edit.changes.slice(0, MAX_CHANGES).every((change) => fits(change, edit));
}

/** Matches an edit whose changes the diff stage all labelled with `act`. */
export const matchAct = (act: Act): EditTest => matchEveryChange((change) => change.act === act);

/** Like `matchAct`, but also inspects unlabelled changes, because the diff stage labels only changes to messages. */
const matchRewrite = (act: Act): EditTest =>
  matchEveryChange((change, { readText }) => (change.act ?? identifyPass(readText(change)).act) === act);

const describePlaces = (place: string, { changes }: Edit): string =>
  changes.length > 1 ? `${formatCount(changes.length, "place")} of the history` : place;

/** "from messages.2.content.0 to messages.4.content.1, and 2 more blocks too". */
export function describeMove({ changes: [first, ...others] }: Pick<Edit, "changes">): string {
  const more = others.length > 0 ? `, and ${formatCount(others.length, "more block")} too` : "";
  return `from ${first?.move?.from} to ${first?.move?.to}${more}`;
}

const isMoved = ({ kind }: Change): boolean => kind === "moved";
const staysInMessage = ({ move }: Change): boolean => move?.from.split(".")[1] === move?.to.split(".")[1];

export const LEAVE_IN_PLACE =
  "Leave each block where it was first sent. To say it again, add a copy to the newest message and keep both.";

export function createMoveKinds(place: string): Kind<Edit>[] {
  return [
    {
      id: "results_reordered",
      is: matchEveryChange((change) => isMoved(change) && change.before[0]?.type === "tool_result"),
      label: "Parallel tool results were sent in another order",
      say: ({ change }) => `Parallel tool results were sent in another order (one moved ${describeMove({ changes: [change] })})`,
      fix: resendMessages(
        "Choose the order of the results before they are first sent, such as the order of the calls, and store them in that order.",
      ),
    },
    {
      id: "blocks_reordered",
      is: matchEveryChange((change) => isMoved(change) && staysInMessage(change) && change.before[0]?.role === "assistant"),
      label: "A reply's blocks were sent in another order",
      say: ({ change }) => `A reply's blocks were sent in another order (one moved ${describeMove({ changes: [change] })})`,
      fix: resendMessages(
        "Store each reply's `content` as one list and replay it in that order. Do not group its blocks by type.",
      ),
    },
    {
      id: "moved",
      is: matchEveryChange(isMoved),
      label: `A block of ${place} moved`,
      say: (edit) => (edit.change.move ? `A block moved ${describeMove(edit)}` : null),
      fix: (edit) => resendChangedParts(edit, LEAVE_IN_PLACE),
    },
  ];
}

/** List this kind before any kind whose fix would send the removed text again. */
export function createSecretKind(place: string): Kind<Edit> {
  return {
    id: "secret_removed",
    deliberate: true,
    is: ({ changes, readText }) => changes.slice(0, MAX_CHANGES).some((change) => removesSecret(change, readText)),
    label: `What looks like a secret was taken out of ${place}`,
    fix: (edit) =>
      keepEdit(
        edit,
        "Keep the secret out. Remove all thinking after the point where it first appeared, because that thinking can repeat it: drop_block would leave those blocks in your store. Next time, take a secret out before it is first sent.",
      ),
  };
}

/** Kinds for code that goes over the whole history and rewrites what it finds, such as a serialiser or a scrubber. */
export function createRewriteKinds(place: string): Kind<Edit>[] {
  return [
    {
      id: "reserialised",
      is: matchRewrite("reserialised"),
      label: `The JSON in ${place} was serialised again`,
      say(edit) {
        const { before, after } = edit.readText(edit.change);
        const how =
          findReorderedKeys(before, after).length > 0 ? "with its keys in another order" : "with other spacing or escapes";
        return `The same JSON in ${describePlaces(place, edit)} was serialised ${how}`;
      },
      fix: (edit) =>
        resendChangedParts(
          edit,
          "Serialise the value once, store that text and send it unchanged. A jsonb column, or parsing and writing it again, changes key order and spacing.",
        ),
    },
    {
      id: "redacted",
      deliberate: true,
      is: matchRewrite("redacted"),
      label: `Text in ${place} was redacted`,
      say: (edit) => `Text in ${describePlaces(place, edit)} was redacted`,
      fix: (edit) =>
        keepEdit(
          edit,
          "Redact text before it is first sent. If it was already sent, keep the redaction and remove all thinking after it, because that thinking can repeat the text.",
        ),
    },
    createSecretKind(place),
    {
      id: "substituted",
      is: matchAct("substituted"),
      label: "A few characters were substituted throughout the history",
      say(edit) {
        const isToolCallId = /\.(id|tool_use_id)$/.test(edit.change.path);
        const what = isToolCallId ? "Tool-call ids were rewritten" : "The same few characters were substituted";
        return `${what} in ${describePlaces(place, edit)}`;
      },
      fix: (edit) =>
        resendChangedParts(
          edit,
          "Substitute once, before a message is first sent, and store the result. Keep ids as they were first sent.",
        ),
    },
  ];
}

/** The client adds context to the newest message when sending it, stores the message without it, and so loses it a turn later. */
export function createNotStoredKind(label: string): Kind<Edit> {
  return {
    id: "not_stored",
    is: matchEveryChange(({ act, kind }) => act === "not_stored" && kind === "changed"),
    label,
    fix: resendMessages(
      "Store the message as it was sent, with the context or wrapper that your code adds, and send that copy from then on.",
    ),
  };
}

export const SUMMARY_EDITED: Kind<Edit> = {
  id: "summary_edited",
  is: editsSignedSummary,
  label: "A signed summary was edited",
  effect: ({ exchange }) =>
    hasSucceeded(exchange)
      ? "The request was accepted here, though the signature no longer fits the summary."
      : "The API refuses a `compaction` block that differs from the one it returned.",
  fix: resendMessages(
    "Send the `compaction` block exactly as it came, since its signature covers its content. Put anything that you want to add into a user message after it.",
  ),
};
