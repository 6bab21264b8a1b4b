import type { Damage, Details } from "@/lib/analysis/blame/findings";
import { listJudgedBlocks } from "@/lib/analysis/judge/judgement";
import { toExcerpt } from "@/lib/base/words";
import { adviseLeavingOutFailing } from "../fixes/rescue";
import { JOIN_PIECES, resendMessages } from "../fixes/shared";
import { defineCause, type Kind, type Remedy, type Subject } from "../rule";

type Damaged = Subject<Details["signature_damaged"]>;

/** Ends "A signature …", for each damage that has no kind of its own. */
const DAMAGES: Partial<Record<Damage, string>> = {
  empty: "is empty or missing",
  cut: "was cut short",
  joined: "was joined to other text",
  altered: "was altered or scrubbed",
};

const createKind = (id: Damage, label: string, fix: Kind<Damaged>["fix"]): Kind<Damaged> => ({
  id,
  is: ({ detail }) => detail.damage === id,
  label,
  fix,
});

/** For a block that has no valid signature to restore. Later thinking depends on that block, so the fix removes it too. */
function dropFromFirstUnsigned(advice: string): (subject: Damaged) => Remedy {
  return ({ request: { judgement }, detail }) => {
    const first = listJudgedBlocks(judgement).find(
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
      ...createKind(
        "retyped",
        "A thinking block was replayed as the other type of block",
        resendMessages(
          'Keep the `type` of each block, and pass the block on as it came. A `thinking` block with no text must stay a `thinking` block, with `thinking: ""` and its `signature`. Only the API writes `redacted_thinking`.',
        ),
      ),
      say: ({ detail }) =>
        detail.redacted
          ? "A `thinking` block was replayed as `redacted_thinking`"
          : "A `redacted_thinking` block was replayed as `thinking`",
    },
    createKind("split", "One thinking block was replayed as several", resendMessages(JOIN_PIECES)),
    createKind(
      "made_up",
      "A thinking block that the model never produced was added to a reply",
      resendMessages(
        "Only the API can sign a thinking block, so never make one up. Remove this block, and send the reply as it came, with or without thinking.",
      ),
    ),
    createKind(
      "data_missing",
      "A `redacted_thinking` block was replayed without its `data`",
      resendMessages(
        "A `redacted_thinking` block has its content in `data`, and no `signature`. Store the block as it came, and send `data` back unchanged.",
      ),
    ),
    {
      ...createKind(
        "other_provider",
        "Thinking from another provider's model was sent to Claude",
        dropFromFirstUnsigned(
          "Only Claude's own thinking can be sent to Claude. When you switch providers, keep the other model's turns as text and tool calls, and leave their thinking out.",
        ),
      ),
      say: ({ detail }) => `Thinking from another provider's model (${toExcerpt(detail.producer ?? "", 80)}) was sent to Claude`,
    },
    createKind(
      "never_arrived",
      "A signature never arrived with its reply",
      dropFromFirstUnsigned(
        "The logged reply has no signature, so the client had none to keep. Look upstream, for a gateway or proxy that drops it. Until that is fixed, leave out thinking that comes unsigned.",
      ),
    ),
    createKind(
      "joined_to_previous",
      "A signature was joined to the one before it",
      resendMessages(
        "When you assemble a stream, start an empty signature for each block: this client seems to reuse one buffer for several blocks.",
      ),
    ),
  ],
  say: ({ detail: { damage } }) =>
    damage ? `A signature ${DAMAGES[damage]}` : "The API could not read a signature that the log shows no damage to",
  fix: ({ detail }) =>
    detail.damage
      ? resendMessages(
          "Store signatures whole. When you assemble a stream, keep `signature_delta`, and exempt signatures from scrubbing and length limits.",
        )
      : {
          advice:
            "Look outside this log: a gateway that cuts or scrubs signatures, a store that did so before the log starts, or a block that another provider's model made.",
        },
  rescue: (repairable) =>
    `drop_block does not help with a signature that the API cannot read. Meanwhile, ${adviseLeavingOutFailing(repairable)}.`,
});
