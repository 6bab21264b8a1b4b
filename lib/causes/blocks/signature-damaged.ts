import type { Damage, Details } from "@/lib/analysis/blame/findings";
import { blocksIn } from "@/lib/analysis/judge/judgement";
import { excerpt } from "@/lib/base/words";
import { leaveOutFailing } from "../fixes/rescue";
import { asSentBefore, JOIN_PIECES } from "../fixes/shared";
import { defineCause, type Kind, type Remedy, type Subject } from "../rule";

type Damaged = Subject<Details["signature_damaged"]>;

const DAMAGES: Partial<Record<Damage, string>> = {
  empty: "is empty or missing",
  cut: "was cut short",
  joined: "was joined to other text",
  altered: "was altered or scrubbed",
};

const kind = (id: Damage, label: string, fix: Kind<Damaged>["fix"]): Kind<Damaged> => ({
  id,
  is: ({ detail }) => detail.damage === id,
  label,
  fix,
});

/** A block that Claude never signed cannot be mended, and Claude's later ones were made after it. */
function leaveOut(advice: string): (subject: Damaged) => Remedy {
  return ({ request: { judgement }, detail }) => {
    const first = blocksIn(judgement).find(
      ({ verdict, block }) =>
        verdict === "bad_signature" || (detail.damage === "other_provider" && block.reply.producer?.model === detail.producer),
    );
    return { advice, steps: [{ do: "drop_thinking", fromMessage: first?.placed.messageIndex ?? 0 }] };
  };
}

export default defineCause<Details["signature_damaged"]>({
  title: "A signature was damaged",
  severity: "break",
  arisesIn: "reply",
  cacheLoss: "from_edit",
  blocksLostBy: "api",
  retestNeeds: ["logged_replies"],
  recipes: {},
  kinds: [
    {
      ...kind(
        "retyped",
        "A thinking block was replayed as the other type of block",
        asSentBefore(
          'Keep the `type` of each block, and pass the block on as it came. A `thinking` block with no text stays one, with `thinking: ""` and its `signature`. Only the API writes `redacted_thinking`.',
        ),
      ),
      say: ({ detail }) =>
        detail.redacted
          ? "A `thinking` block was replayed as `redacted_thinking`"
          : "A `redacted_thinking` block was replayed as `thinking`",
    },
    kind("split", "One thinking block was replayed as several", asSentBefore(JOIN_PIECES)),
    kind(
      "made_up",
      "A thinking block that the model never produced was added to a reply",
      asSentBefore(
        "Only the API can sign a thinking block, so never make one up. Remove this one, and send the reply as it came, with or without thinking.",
      ),
    ),
    kind(
      "data_missing",
      "A `redacted_thinking` block was replayed without its `data`",
      asSentBefore(
        "A `redacted_thinking` block has its content in `data`, and no `signature`. Store the block as it came, and send `data` back unchanged.",
      ),
    ),
    {
      ...kind(
        "other_provider",
        "Thinking from another provider's model was sent to Claude",
        leaveOut(
          "Only Claude's own thinking can be sent to Claude. When you switch providers, keep the other model's turns as text and tool calls, and leave their thinking out.",
        ),
      ),
      say: ({ detail }) => `Thinking from another provider's model (${excerpt(detail.producer ?? "", 80)}) was sent to Claude`,
    },
    kind(
      "never_arrived",
      "A signature never arrived with its reply",
      leaveOut(
        "The logged reply has no signature, so the client had none to keep. Look upstream, for a gateway or proxy that drops it. Until that is mended, leave out thinking that comes unsigned.",
      ),
    ),
    kind(
      "joined_to_previous",
      "A signature was joined to the one before it",
      asSentBefore("When you assemble a stream, start an empty signature for each block: one buffer serves several here."),
    ),
  ],
  say: ({ detail: { damage } }) =>
    damage ? `A signature ${DAMAGES[damage]}` : "The API could not read a signature that the log shows no damage to",
  fix: ({ detail }) =>
    detail.damage
      ? asSentBefore(
          "Store signatures whole. When you assemble a stream, keep `signature_delta`, and exempt signatures from scrubbing and length limits.",
        )
      : {
          advice:
            "Look outside this log: a gateway that cuts or scrubs signatures, a store that did so before the log starts, or a block that another provider's model made.",
        },
  rescue: (repairable) =>
    `drop_block does not help with a signature that the API cannot read. Meanwhile, ${leaveOutFailing(repairable)}.`,
});
