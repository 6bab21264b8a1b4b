import type { Change } from "@/lib/analysis/diff/change";
import { asObject, type JsonObject } from "@/lib/base/json";
import { blocksOf } from "@/lib/model/blocks";
import { offers } from "../features";
import { asSentBefore, instruction, RESEND, reminder, WITHDRAWAL } from "../fixes/shared";
import { didOnly, everyChange, fromTo, LEAVE_IN_PLACE, notStoredKind, secretKind } from "../kinds/content-kinds";
import { defineEdit, type Edit, type Remedy, type Subject } from "../rule";

/** Its own text is never quoted: it is gone from the request, and in a user message it need not be the operator's. */
const PLACEHOLDER = "<your own reminder>";

/** One habit reads as any of these, by whether the next reminder is the same, alike or absent. */
const IN_USER_MESSAGE = ["text_moved", "block_not_stored", "text_removed"];

const ofSystem = ({ change }: Edit): boolean => change.before[0]?.role === "system";
const moved = everyChange(({ kind }) => kind === "moved");
const messageOf = ({ before }: Change): JsonObject => asObject(before[0]?.read());
const directivesOf = (change: Change): string[] =>
  blocksOf(messageOf(change).content).flatMap(
    (block) => /^tool_(addition|removal)$/.exec(String(asObject(block).type))?.[0] ?? [],
  );

function remind({ request }: Subject, advice: string): Remedy {
  if (!offers("turnScoped", request)) return asSentBefore(advice);
  const { steps, betaHeaders } = reminder(PLACEHOLDER, request);
  const scoped =
    "A reminder of your own, but never a user's words or retrieved text, can be a turn-scoped system message. Leave every copy in place: once cleared, it costs no tokens.";
  return { advice: `${advice} ${scoped}`, steps: [RESEND, ...steps], betaHeaders };
}

function fixSystemMessage(edit: Edit): Remedy {
  const { change, request, between } = edit;
  const leave = "Leave a system-role message where it was sent, in every later request.";
  if (messageOf(change).clear_at === "next_user_message")
    return asSentBefore(`${leave} The API clears a turn-scoped one by itself, and it then costs no tokens.`);
  const comesAgain = change.kind === "moved" || between?.[1].exchange.history.message?.role === "system";
  if (comesAgain) return remind(edit, leave);
  const advice = `${leave} To withdraw its instruction, append one that says so. For one turn only, send it with \`clear_at\`.`;
  return { advice, steps: [RESEND, instruction(WITHDRAWAL, request)] };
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
    notStoredKind("Context that was added to the newest user message, and not stored with it, was gone"),
    secretKind("an earlier message"),
    {
      id: "tool_change_not_stored",
      is: ({ change }) => change.kind !== "changed" && directivesOf(change).length > 0,
      label: "A tool change that was sent once, and not stored, was gone",
      say: ({ change }) =>
        `A ${directivesOf(change)[0]} ${change.move ? `was moved from ${change.move.from} to ${change.move.to}` : "that was sent once, and not stored, was gone"}`,
      fix: asSentBefore(
        "Store the system-role message with the tool change, and keep it at its place in every later request. To undo it, append the opposite change.",
      ),
    },
    {
      id: "effort_not_stored",
      is: ({ change }) => change.kind !== "changed" && messageOf(change).output_config !== undefined,
      label: "A per-message effort that was sent once, and not stored, was gone",
      fix: asSentBefore(
        "Store the system-role message that sets the effort, and keep it at its place. To change the level again, append another.",
      ),
    },
    {
      id: "system_text_removed",
      is: (edit) => ofSystem(edit) && edit.change.kind === "changed",
      label: "A reminder in a system-role message was removed",
      fix: (edit) => remind(edit, "Leave a system-role message as it was sent."),
    },
    {
      id: "system_moved",
      absorbs: ["system_removed"],
      is: (edit) => ofSystem(edit) && moved(edit),
      label: "A system-role message was moved",
      say: (edit) => `A system-role message was moved ${fromTo(edit)}`,
      fix: fixSystemMessage,
    },
    {
      id: "system_removed",
      absorbs: ["system_moved"],
      is: ofSystem,
      label: "A system-role message was removed",
      fix: fixSystemMessage,
    },
    {
      id: "text_moved",
      absorbs: IN_USER_MESSAGE,
      is: moved,
      label: "A reminder or other block of a user message was moved",
      say: (edit) => `A reminder or other block of a user message was moved ${fromTo(edit)}`,
      fix: (edit) => remind(edit, LEAVE_IN_PLACE),
    },
    {
      id: "block_not_stored",
      absorbs: IN_USER_MESSAGE,
      is: didOnly("not_stored"),
      label: "A reminder or context block that was added to the newest user message, and not stored with it, was gone",
    },
    {
      id: "text_removed",
      absorbs: IN_USER_MESSAGE,
      is: () => true,
      label: "A reminder or other text block of a user message was removed",
    },
  ],
  fix: (subject) => remind(subject, "Store each user message as it was sent, with the blocks that your code adds."),
});
