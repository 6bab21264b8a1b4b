import { editsSignedSummary } from "@/lib/analysis/blame/refusals";
import type { Act, Change } from "@/lib/analysis/diff/change";
import { reorderedKeys } from "@/lib/analysis/diff/same-json";
import { traceOfPass } from "@/lib/analysis/diff/substitutions";
import { succeeded } from "@/lib/analysis/judge/judgement";
import { capitalised, counted } from "@/lib/base/words";
import { asSentBefore, keepEdit, storeAsSent } from "../fixes/shared";
import type { Edit, Kind } from "../rule";
import { MAX_CHANGES, removesSecret } from "./secrets";

/** Kinds for what a client does to content wherever it stands. `what` names the place of the cause that they serve. */

/** A kind must hold for all changes, or its fix would leave some out. */
export const everyChange =
  (holds: (change: Change, edit: Edit) => boolean) =>
  (edit: Edit): boolean =>
    edit.changes.slice(0, MAX_CHANGES).every((change) => holds(change, edit));

export const didOnly = (act: Act): ((edit: Edit) => boolean) => everyChange((change) => change.act === act);

/** Diff names passes over the messages only. */
const passed = (act: Act): ((edit: Edit) => boolean) =>
  everyChange((change, { textOf }) => (change.act ?? traceOfPass(textOf(change)).act) === act);

const places = (what: string, { changes }: Edit): string =>
  changes.length > 1 ? `${counted(changes.length, "place")} of the history` : what;

export function fromTo({ changes: [first, ...others] }: Edit): string {
  const more = others.length > 0 ? `, and ${counted(others.length, "more block")} too` : "";
  return `from ${first?.move?.from} to ${first?.move?.to}${more}`;
}

const isMoved = ({ kind }: Change): boolean => kind === "moved";
const withinMessage = ({ move }: Change): boolean => move?.from.split(".")[1] === move?.to.split(".")[1];

export const LEAVE_IN_PLACE =
  "Leave each block where it was first sent. To say it again, add a copy to the newest message and keep both.";

export function moveKinds(what: string): Kind<Edit>[] {
  return [
    {
      id: "results_reordered",
      is: everyChange((change) => isMoved(change) && change.before[0]?.type === "tool_result"),
      label: "Parallel tool results were sent in another order",
      say: (edit) =>
        `Parallel tool results were sent in another order (one moved ${fromTo({ ...edit, changes: [edit.change] })})`,
      fix: asSentBefore(
        "Give the results one order before they are first sent, such as that of the calls, and store them in it.",
      ),
    },
    {
      id: "blocks_reordered",
      is: everyChange((change) => isMoved(change) && withinMessage(change) && change.before[0]?.role === "assistant"),
      label: "A reply's blocks were sent in another order",
      say: (edit) => `A reply's blocks were sent in another order (one moved ${fromTo({ ...edit, changes: [edit.change] })})`,
      fix: asSentBefore("Store each reply's `content` as one list and replay it in that order. Do not group its blocks by type."),
    },
    {
      id: "moved",
      is: everyChange(isMoved),
      label: `A block of ${what} moved`,
      say: (edit) => (edit.change.move ? `A block moved ${fromTo(edit)}` : null),
      fix: (edit) => storeAsSent(edit, LEAVE_IN_PLACE),
    },
  ];
}

/** It goes before any kind whose fix would send the text again. */
export function secretKind(what: string): Kind<Edit> {
  return {
    id: "secret_removed",
    deliberate: true,
    is: ({ changes, textOf }) => changes.slice(0, MAX_CHANGES).some((change) => removesSecret(change, textOf)),
    label: `What looks like a secret was taken out of ${what}`,
    fix: (edit) =>
      keepEdit(
        edit,
        "A deliberate removal stays. All thinking after the first place of that text must go, as it can repeat it: drop_block would leave it in your store. Next time, take it out before it is first sent.",
      ),
  };
}

export function passKinds(what: string): Kind<Edit>[] {
  return [
    {
      id: "reserialised",
      is: passed("reserialised"),
      label: `The JSON in ${what} was serialised again`,
      say(edit) {
        const { before, after } = edit.textOf(edit.change);
        const how = reorderedKeys(before, after).length > 0 ? "with its keys in another order" : "with other spacing or escapes";
        return `The same JSON in ${places(what, edit)} was serialised ${how}`;
      },
      fix: (edit) =>
        storeAsSent(
          edit,
          "Serialise the value once, store that text and send it unchanged. A jsonb column, or parsing and writing it again, changes key order and spacing.",
        ),
    },
    {
      id: "redacted",
      deliberate: true,
      is: passed("redacted"),
      label: `Text in ${what} was redacted`,
      say: (edit) => `Text in ${places(what, edit)} was redacted`,
      fix: (edit) =>
        keepEdit(
          edit,
          "Redact text before it is first sent. A redaction of what was already sent stays, and all thinking after it must go, as it can repeat the text.",
        ),
    },
    secretKind(what),
    {
      id: "substituted",
      is: didOnly("substituted"),
      label: "A few characters were substituted throughout the history",
      say: (edit) =>
        capitalised(
          `${/\.(id|tool_use_id)$/.test(edit.change.path) ? "tool-call ids were rewritten" : "the same few characters were substituted"} in ${places(what, edit)}`,
        ),
      fix: (edit) =>
        storeAsSent(
          edit,
          "Substitute once, before a message is first sent, and store the result. Keep ids as they were first sent.",
        ),
    },
  ];
}

export function notStoredKind(label: string): Kind<Edit> {
  return {
    id: "not_stored",
    is: everyChange(({ act, kind }) => act === "not_stored" && kind === "changed"),
    label,
    fix: asSentBefore(
      "Store the message as it was sent, with the context or wrapper that your code adds, and send that copy from then on.",
    ),
  };
}

export const SUMMARY_EDITED: Kind<Edit> = {
  id: "summary_edited",
  is: editsSignedSummary,
  label: "A signed summary was edited",
  effect: ({ exchange }) =>
    succeeded(exchange)
      ? "The request was accepted here, though the signature no longer fits the summary."
      : "The API refuses a `compaction` block that is not as it returned it.",
  fix: asSentBefore(
    "Send the `compaction` block exactly as it came, since its signature covers its content. Put anything that you want to add into a user message after it.",
  ),
};
