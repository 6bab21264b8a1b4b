import type { Change } from "@/lib/analysis/diff/change";
import { asObject, type JsonObject } from "@/lib/base/json";
import { toBlocks } from "@/lib/model/blocks";
import { canRecommend } from "../features";
import { addInstruction, addReminder, RESEND, resendMessages, WITHDRAWAL } from "../fixes/shared";
import {
  createNotStoredKind,
  createSecretKind,
  describeMove,
  LEAVE_IN_PLACE,
  matchAct,
  matchEveryChange,
} from "../kinds/content-kinds";
import { defineEdit, type Edit, type Remedy, type Subject } from "../rule";

/** Stands in for the reminder in a snippet. The real text is not quoted: it was removed, and it may not be the operator's. */
const PLACEHOLDER = "<your own reminder>";

/** The same client code produces any of these kinds, depending on whether the next reminder is identical, similar or absent. */
const IN_USER_MESSAGE = ["text_moved", "block_not_stored", "text_removed"];

const isSystemMessage = ({ change }: Edit): boolean => change.before[0]?.role === "system";
const isMoved = matchEveryChange(({ kind }) => kind === "moved");
const readOldMessage = ({ before }: Change): JsonObject => asObject(before[0]?.read());
const listToolChanges = (change: Change): string[] =>
  toBlocks(readOldMessage(change).content).flatMap(
    (block) => /^tool_(addition|removal)$/.exec(String(asObject(block).type))?.[0] ?? [],
  );

/** Undoes the edit and, where the request can use one, suggests a message that the API itself hides after one turn. */
function suggestTurnScoped({ request }: Subject, advice: string): Remedy {
  if (!canRecommend("turnScoped", request)) return resendMessages(advice);
  const { steps, betaHeaders } = addReminder(PLACEHOLDER, request);
  const scoped =
    "Your own reminder can be a turn-scoped system message, which the model sees for one turn only. Never send a user's words or retrieved text that way. Leave every copy in place: once cleared, it costs no tokens.";
  return { advice: `${advice} ${scoped}`, steps: [RESEND, ...steps], betaHeaders };
}

function fixSystemMessage(edit: Edit): Remedy {
  const { change, request, between } = edit;
  const leave = "Leave a system-role message where it was sent, in every later request.";
  if (readOldMessage(change).clear_at === "next_user_message")
    return resendMessages(`${leave} The API clears a turn-scoped message by itself, and it then costs no tokens.`);
  // If the client sends such a message on every turn, it wants a reminder for one turn only.
  const isRepeated = change.kind === "moved" || between?.[1].exchange.history.message?.role === "system";
  if (isRepeated) return suggestTurnScoped(edit, leave);
  const advice = `${leave} To withdraw its instruction, append another that says so. For one turn only, send it with \`clear_at\`.`;
  return { advice, steps: [RESEND, addInstruction(WITHDRAWAL, request)] };
}

export default defineEdit({
  title: "A reminder was removed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: {
    system_removed: ["reminders"],
    system_moved: ["reminders"],
    system_text_removed: ["reminders"],
    not_stored: ["context"],
    // In a user message, a reminder and retrieved text look alike.
    block_not_stored: ["context", "reminders"],
    text_removed: ["reminders", "context"],
    text_moved: ["reminders", "context"],
  },
  kinds: [
    createNotStoredKind("Context that was sent with a user message, but not stored, went missing"),
    createSecretKind("an earlier message"),
    {
      id: "tool_change_not_stored",
      is: ({ change }) => change.kind !== "changed" && listToolChanges(change).length > 0,
      label: "A tool change that was sent once, but not stored, went missing",
      say({ change }) {
        const [type] = listToolChanges(change);
        if (change.move) return `A ${type} was moved from ${change.move.from} to ${change.move.to}`;
        return `A ${type} that was sent once, but not stored, went missing`;
      },
      fix: resendMessages(
        "Store the system-role message with the tool change, and keep it at its place in every later request. To undo it, append the opposite change.",
      ),
    },
    {
      id: "effort_not_stored",
      is: ({ change }) => change.kind !== "changed" && readOldMessage(change).output_config !== undefined,
      label: "A per-message effort that was sent once, but not stored, went missing",
      fix: resendMessages(
        "Store the system-role message that sets the effort, and keep it at its place. To change the level again, append another.",
      ),
    },
    {
      id: "system_text_removed",
      is: (edit) => isSystemMessage(edit) && edit.change.kind === "changed",
      label: "A reminder in a system-role message was removed",
      fix: (edit) => suggestTurnScoped(edit, "Leave a system-role message as it was sent."),
    },
    {
      id: "system_moved",
      absorbs: ["system_removed"],
      is: (edit) => isSystemMessage(edit) && isMoved(edit),
      label: "A system-role message was moved",
      say: (edit) => `A system-role message was moved ${describeMove(edit)}`,
      fix: fixSystemMessage,
    },
    {
      id: "system_removed",
      absorbs: ["system_moved"],
      is: isSystemMessage,
      label: "A system-role message was removed",
      fix: fixSystemMessage,
    },
    {
      id: "text_moved",
      absorbs: IN_USER_MESSAGE,
      is: isMoved,
      label: "A reminder or other block of a user message was moved",
      say: (edit) => `A reminder or other block of a user message was moved ${describeMove(edit)}`,
      fix: (edit) => suggestTurnScoped(edit, LEAVE_IN_PLACE),
    },
    {
      id: "block_not_stored",
      absorbs: IN_USER_MESSAGE,
      is: matchAct("not_stored"),
      label: "A reminder or context block that was sent with a user message, but not stored, went missing",
    },
    {
      id: "text_removed",
      absorbs: IN_USER_MESSAGE,
      is: () => true,
      label: "A reminder or other text block of a user message was removed",
    },
  ],
  fix: (subject) => suggestTurnScoped(subject, "Store each user message as it was sent, with the blocks that your code adds."),
});
