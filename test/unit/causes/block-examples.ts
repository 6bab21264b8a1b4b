import { ADAPTIVE, Agent, bound, changeDate, dropped } from "@/test/support/conversation";
import type { Catalogue, Example } from "./example";

const FIRST = "messages.1.content.0";

const reported = (reason: string) => () => new Agent().turn().turn({ input_transformations: [dropped(FIRST, reason)] });

function damaged(how: string, damage: (signature: string) => string): Example {
  const spoil = ({ messages: { 1: reply } }) => (reply.content[0].signature = damage(reply.content[0].signature));
  return {
    label: `A signature ${how}`,
    path: FIRST,
    blocksLost: 1,
    play: () => new Agent().turn().edit(spoil).fail("Overloaded", 529),
  };
}

function switched(url?: string) {
  const agent = Object.assign(new Agent(), { request: { url } });
  return agent
    .turn()
    .edit((b) => (b.model = "claude-opus-5-5"))
    .turn();
}

function restored() {
  const agent = new Agent().turn();
  const whole = structuredClone(agent.messages[1]);
  return agent
    .strip(1)
    .turn()
    .edit((b) => (b.messages[1] = whole))
    .turn();
}

function startedLate() {
  const agent = new Agent().turn().turn({ input_transformations: [dropped(FIRST)] });
  agent.log.records.shift();
  return agent;
}

const ON_FIRST = { path: FIRST, blocksLost: 1 };
const SWITCH = { ...ON_FIRST, label: "The switch to claude-opus-5-5 made earlier thinking unreadable" };

export const BLOCKS: Catalogue = {
  thinking_gap: {
    finds: [
      {
        label: "A thinking block is missing from the middle of the history",
        path: "messages.3.content.0",
        blocksLost: 2,
        play: () => new Agent().turns(4).strip(3).turn(),
      },
    ],
    passes: { "blocks that leave the front": () => new Agent().turns(4).strip(1, 3).turn() },
  },
  thinking_restored: {
    finds: [{ ...ON_FIRST, label: "A removed thinking block came back", also: ["thinking_stripped"], play: restored }],
  },
  signature_damaged: {
    finds: [
      damaged("is empty or missing", () => ""),
      damaged("was cut short", (signature) => signature.slice(0, 8)),
      damaged("was joined to other text", (signature) => signature + signature),
      damaged("was altered or scrubbed", (signature) => `x${signature.slice(1)}`),
      {
        ...ON_FIRST,
        label: "The API could not read a signature that the log shows no damage to",
        fix: ["Look outside this log"],
        play: () => new Agent().turn().fail(`${FIRST}: Invalid \`signature\` in \`thinking\` block`),
      },
    ],
  },
  unexplained: {
    finds: [
      {
        ...ON_FIRST,
        label: "The API reported a mismatch that the log does not show",
        fix: ["Look downstream"],
        play: reported("prefix_binding_mismatch"),
      },
      {
        ...ON_FIRST,
        label: "The API reported a mismatch in a block whose origin is not in the log",
        fix: ["from its first request"],
        play: startedLate,
      },
      {
        label: "The API reported a mismatch that the log does not show",
        path: "messages.9.content.0",
        play: () => new Agent().turn().fail(bound("messages.9.content.0")),
      },
    ],
    passes: {
      "a report that the log explains": () =>
        new Agent()
          .turn()
          .edit(changeDate)
          .turn({ input_transformations: [dropped(FIRST)] }),
    },
  },
  thinking_stripped: {
    finds: [
      {
        ...ON_FIRST,
        label: "Replies were replayed without their thinking",
        says: "left out",
        play: () => new Agent().turns(2).strip(1).turn(),
      },
      {
        kind: "after_400",
        label: "A retry stripped all thinking after a 400",
        path: FIRST,
        blocksLost: 2,
        also: ["system_changed"],
        fix: ["Fix the edit"],
        play: () => new Agent({ thinking: ADAPTIVE }).turns(2).edit(changeDate).fail(bound(FIRST)).strip(1, 3).turn(),
      },
    ],
  },
  model_switch: {
    finds: [
      { ...SWITCH, play: switched },
      {
        ...SWITCH,
        fix: ["this platform may drop more"],
        play: () => switched("https://example.services.ai.azure.com/anthropic/v1/messages"),
      },
    ],
  },
  account_mismatch: {
    finds: [
      { ...ON_FIRST, label: "Thinking was sent from another organisation", play: reported("organization_binding_mismatch") },
      { ...ON_FIRST, label: "Thinking was sent for another end user", play: reported("end_user_binding_mismatch") },
    ],
  },
  report_disagrees: {
    finds: [
      {
        label: "The API's report contradicts our prediction",
        path: FIRST,
        also: ["system_changed"],
        play: () => new Agent().turn().edit(changeDate).turn({ input_transformations: [] }),
      },
    ],
  },
  report_unrecognised: {
    finds: [
      {
        ...ON_FIRST,
        label: "The API reported something that this version does not know: moon_phase",
        play: reported("moon_phase"),
      },
      {
        label: 'The API reported something that this version does not know: {"type":"resized"}',
        path: null,
        play: () => new Agent().turn({ input_transformations: [{ type: "resized" }] }),
      },
    ],
  },
};
