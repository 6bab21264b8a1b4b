import { CACHE_FAULTS, type CacheFaultName } from "@/lib/model/cache-faults";
import { text, tool } from "@/test/support/conversation";
import { mark, markNewest, type PlannedCall, planCalls, planConversation, send, writeProse } from "./cache-scenarios";
import type { Catalogue, Example } from "./example";

/** Clients with a fault in their use of the prompt cache, and clients that nearly have it. `cache-fixes.test.ts` applies the fixes. */

export interface CacheExample extends Omit<Example, "play" | "label"> {
  /** Tells apart the examples of one cause. */
  name: string;
  /** The finding's label, if it is not the cause's title. */
  label?: string;
  plan(): PlannedCall[];
  /** Something between the log and the API drops the markers. */
  dropsMarkers?: boolean;
}

const MINUTE = 60_000;
const markSystem = ({ system }) => mark(system.at(-1));
const markWell = (body) => [markSystem(body), markNewest(body)];
const TRADES = ["You fix bicycles. ", "Translate to Welsh. ", "Review contracts. ", "Plan a garden. ", "Teach long division. "];
const MANUAL = writeProse("Manual page", 3000);

/** Calls whose system prompt starts with a line that `writeStamp` makes anew for each. */
const planStamped = (writeStamp: (index: number) => string, shape = markSystem, gapMs?: number) =>
  planCalls((body, index) => {
    body.system[0].text = `${writeStamp(index)}\n${body.system[0].text}`;
    shape(body);
  }, gapMs);
const writeClock = (index: number): string => `The time is 09:0${index}:1${index}.`;

/** Calls that ask about one manual, which is the first block of the user's message. */
const planWithManual = (shape: (body, index: number) => unknown) =>
  planCalls((body, index) => {
    body.messages[0].content.unshift(text(MANUAL));
    shape(body, index);
  });

const planWithTools = (edit: (tools, index: number) => unknown) =>
  planCalls((body, index) => [edit(body.tools, index), markSystem(body)]);

const planShort = (tokens: number) => planCalls((body) => (body.system = [mark(text(writeProse("Rule", tokens)))]));
const planWideTurn = (notes: number) => planConversation(markWell, [0, 0, 0, notes, 0, 0]);

const stampExample = (kind: string, stamp: string, writeStamp: (index: number) => string): CacheExample => ({
  name: `${stamp.toLowerCase()} in the system prompt`,
  label: `${stamp} in the system prompt differs from call to call`,
  kind,
  plan: () => planStamped(writeStamp),
  path: "system.0",
  fix: ["new conversations only"],
});

export const CACHE_EXAMPLES: Record<CacheFaultName, { finds: CacheExample[]; passes: Record<string, () => PlannedCall[]> }> = {
  cache_marker_missing: {
    finds: [
      { name: "in a conversation", plan: () => planConversation(() => {}), path: null, fix: ["top-level cache_control"] },
      { name: "in single calls", plan: () => planCalls(() => {}), path: "messages.0.content.0", fix: ["system.0"] },
    ],
    passes: {
      "calls that are further apart than an entry lives": () => planCalls(() => {}, 6 * MINUTE),
      "a prompt below the minimum": () => planCalls((body) => (body.system = [text("Be brief.")])),
      "a single repeat": () => planCalls(() => {}).slice(0, 2),
    },
  },
  cache_messages_unmarked: {
    finds: [
      {
        name: "with a marked system prompt",
        plan: () => planConversation(markSystem),
        path: "system.0",
        fix: ["Keep the markers"],
      },
    ],
    passes: { "single calls, whose messages nothing could read": () => planCalls(markSystem) },
  },
  cache_marker_left_behind: {
    finds: [
      {
        name: "on the first message",
        plan: () => planConversation(({ messages }) => mark(messages[0].content[0])),
        path: "messages.0.content.0",
        says: "stays on an old message",
      },
      {
        name: "before a shared document",
        plan: () => planWithManual(markSystem),
        path: "messages.0.content.1",
        says: "share more of their prompt",
      },
    ],
    passes: {
      "a marker that follows the newest message": () => planConversation(markNewest),
      "a marker that follows one turn behind": () =>
        planConversation(({ messages }) => mark((messages.at(-3) ?? messages[0]).content[0])),
    },
  },
  cache_marker_after_varying: {
    finds: [
      { name: "on the question", plan: () => planCalls(markNewest), path: "messages.0.content.0", fix: ["system.0"] },
      { name: "at the top level", plan: () => planWithManual(mark), path: "messages.0.content.1", fix: ["messages.0.content.0"] },
    ],
    passes: { "a second marker at the end of the shared part": () => planCalls(markWell) },
  },
  cache_prefix_varies: {
    finds: [
      stampExample("clock", "A timestamp", writeClock),
      stampExample("date", "A date", (index) => `The order was placed on 2026-09-1${index}.`),
      stampExample("id", "An id", (index) => `Session: 3f2b8c1${index}-9d4e-4a7b-8c6d-1e2f3a4b5c6${index}`),
      stampExample("counter", "A number", (index) => `You have ${40 - index} credits left.`),
      {
        name: "a name in the system prompt",
        plan: () => planStamped((index) => `You are talking to ${["Ada", "Grace", "Edsger", "Barbara", "Alan"][index]}.`),
        path: "system.0",
      },
      {
        name: "a timestamp in a block of its own, without markers",
        label: "A timestamp in the system prompt differs from call to call",
        kind: "clock",
        plan: () => planCalls(({ system }, index) => system.unshift(text(writeClock(index)))),
        path: "system.0",
      },
      {
        name: "a timestamp before a shared document, under a top-level marker",
        label: "A timestamp varies in a prompt that many calls share",
        kind: "clock",
        plan: () =>
          planWithManual((body, index) => {
            body.messages[0].content[0].text = `${writeClock(index)}\n${MANUAL}`;
            markSystem(body);
            mark(body);
          }),
        path: "messages.0.content.0",
      },
      {
        name: "tools in any order",
        label: "The order of the tools, or of keys in a schema, differs from call to call",
        kind: "tool_order",
        plan: () => planWithTools((tools, index) => (index < 4 ? tools.push(...tools.splice(0, index)) : tools.reverse())),
        path: "tools",
      },
      {
        name: "a tool for each user",
        label: "The tools differ from call to call",
        kind: "tools",
        plan: () => planWithTools((tools, index) => tools.push(tool(`open_account_${index}`))),
        path: "tools.4",
      },
    ],
    passes: {
      "a timestamp after the marker": () =>
        planCalls((body, index) => [markSystem(body), body.system.push(text(writeClock(index)))]),
      "calls that are further apart than an entry lives": () => planStamped(writeClock, markSystem, 6 * MINUTE),
      "system prompts that have little in common": () =>
        planCalls((body, index) => (body.system = [mark(text(TRADES[index].repeat(150)))])),
    },
  },
  cache_marker_too_short: {
    finds: [{ name: "a short system prompt", plan: () => planShort(200), path: "system.0", says: "nothing under 512" }],
    passes: {
      "a prefix just above the minimum": () => planShort(400),
      "a conversation that outgrows the minimum": () =>
        planConversation((body) => markNewest(Object.assign(body, { system: [text("Be brief.")] }))),
    },
  },
  cache_marker_out_of_reach: {
    finds: [
      {
        name: "after a turn of 20 blocks",
        plan: () => planWideTurn(17),
        path: "messages.8.content.17",
        fix: ["messages.6.content.0"],
      },
    ],
    passes: { "a turn of 19 blocks": () => planWideTurn(16) },
  },
  cache_marker_ignored: {
    finds: [
      {
        name: "behind a gateway",
        plan: () => planCalls(markSystem),
        dropsMarkers: true,
        path: "system.0",
        fix: ["Look downstream"],
      },
    ],
    passes: { "a marker that the API ignores because its prefix is short": () => planShort(200) },
  },
  cache_parallel_writes: {
    finds: [{ name: "a burst of five", plan: () => planCalls(markSystem, 100), path: "system.0", fix: ['"max_tokens": 0'] }],
    passes: {
      "a burst after one call has been answered": () =>
        planCalls(markSystem, 100).map((call, index) => ({ ...call, atMs: call.atMs + (index > 0 ? 6000 : 0) })),
    },
  },
};

export const CACHE: Catalogue = Object.fromEntries(
  Object.entries(CACHE_EXAMPLES).map(([cause, { finds, passes }]) => [
    cause,
    {
      finds: finds.map(({ plan, dropsMarkers, label = CACHE_FAULTS[cause], ...example }) => ({
        ...example,
        label,
        play: () => send(plan(), { dropsMarkers }),
      })),
      passes: Object.fromEntries(Object.entries(passes).map(([name, plan]) => [name, () => send(plan())])),
    },
  ]),
);
