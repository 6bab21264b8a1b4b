import { findRespelledPath } from "@/lib/analysis/diff/parent-diff";
import type { ParentLink } from "@/lib/analysis/link/link";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listContent } from "@/lib/analysis/read/history/nodes";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Message } from "@/lib/analysis/read/message";
import { asObject, type Json } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { capitalise } from "@/lib/base/words";
import { collectObjects, toBlocks } from "@/lib/model/blocks";
import { canonicalise } from "@/lib/model/canonical";
import { countRewrittenTokens } from "@/lib/model/usage";
import { defineCheck, type Subject } from "../rule";

/** A way in which a request can differ from its parent that the prompt cache notices and thinking signatures do not. */
interface Difference {
  name: string;
  advice: string;
  /** The path of the difference, if the request has it. */
  find(exchange: Exchange, link: ParentLink): string | null | false;
}

const stringifyCanonical = (value: Json | undefined): string => JSON.stringify(canonicalise(value ?? null));

/** A change to a top-level parameter. `normalise` fills in its default, or removes the parts that do not matter. */
function compareParameter(path: string, advice: string, normalise = (value?: Json): Json | undefined => value): Difference {
  const readValue = ({ params }: Exchange): string => stringifyCanonical(normalise(params[path]));
  return {
    name: `the ${path} parameter`,
    advice,
    find: (exchange, { parent }) => readValue(exchange) !== readValue(parent) && path,
  };
}

const adviseKeeping = (path: string): string => `Keep \`${path}\` the same for the whole conversation.`;
const THINKING = "Send the same `thinking` on every request of a conversation, tool continuations included.";
const readThinkingMode = ({ params }: Exchange): Json[] => [
  asObject(params.thinking).type ?? null,
  asObject(params.thinking).budget_tokens ?? null,
];

/** Differences that are documented to invalidate the cache, in the order that they appear in the prompt. */
const CERTAIN: Difference[] = [
  {
    name: "the order of the tools, or of keys in a schema,",
    advice: "Send the tools, and the keys of their schemas, in a fixed order.",
    find: ({ tools }, { parent }) => parent.tools.hash === tools.hash && parent.tools.layout !== tools.layout && "tools",
  },
  {
    name: "the thinking parameter",
    advice: THINKING,
    find(exchange, { parent }) {
      const before = readThinkingMode(parent);
      const after = readThinkingMode(exchange);
      // An absent `thinking` means different modes on different models, so only two explicit modes are compared.
      return before[0] !== null && after[0] !== null && stringifyCanonical(before) !== stringifyCanonical(after) && "thinking";
    },
  },
  compareParameter("speed", adviseKeeping("speed"), (speed) => speed ?? "standard"),
  compareParameter("tool_choice", adviseKeeping("tool_choice"), (choice) => choice ?? { type: "auto" }),
  {
    name: "the order of keys in a tool call's input",
    advice: "Store and replay a tool call's input with its keys in the order that the API gave them.",
    find(_, link) {
      const call = findRespelledPath(link, "inputLayout");
      return call && `${call}.input`;
    },
  },
];

const joinHashes = (message: Message): string => pluck(listContent([message]), "hash").join();

function joinTexts(message: Message): string {
  const objects = collectObjects(toBlocks(message.read().content));
  return JSON.stringify(objects.flatMap(({ text, content }) => [text, content].filter((value) => typeof value === "string")));
}

function serialiseUnmarked(part: "system" | "tools", { system, tools }: Exchange): string {
  const sent = part === "system" ? toBlocks(system.readAsSent()) : tools.tools.map(tools.readAsSent);
  return JSON.stringify(sent.map((block) => ({ ...asObject(block), cache_control: undefined })));
}

/**
 * Compares a part as it was sent, but for its markers, which are no part of a cache entry. A thread continuation sends neither part, so it is skipped. So are two records that
 * may differ only in how they were logged.
 */
function compareRawPart(part: "system" | "tools", a: Exchange, b: Exchange): string | false {
  const areBothLogged = [a, b].every(({ continuesId, logged }) => continuesId === null && !logged.unlogged.includes(part));
  const areLoggedAlike = a.form === b.form && !a[part].masked && !b[part].masked;
  if (!areBothLogged || !areLoggedAlike || a.logged[part] === b.logged[part]) return false;
  return serialiseUnmarked(part, a) !== serialiseUnmarked(part, b) && part;
}

const joinBetas = ({ logged }: Exchange): string | undefined => logged.betas?.toSorted().join();

/** Differences that may invalidate the cache. They are reported only if the cache was lost and nothing else explains it. */
const POSSIBLE: Difference[] = [
  compareParameter("thinking", THINKING),
  compareParameter("output_config", adviseKeeping("output_config"), (config) => ({ ...asObject(config), effort: null })),
  ...["output_format", "context_management", "inference_geo"].map((path) => compareParameter(path, adviseKeeping(path))),
  {
    name: "the set of beta headers",
    advice: "Send the same beta headers on every request of a conversation.",
    find: (exchange, { parent }) =>
      ![exchange, parent].some(({ logged }) => logged.betas === null) && joinBetas(exchange) !== joinBetas(parent) && "betas",
  },
  {
    name: "a deferred tool or a default in the tools",
    advice: "Send the same `tools` on every request, deferred ones included.",
    find: (exchange, { parent }) => compareRawPart("tools", exchange, parent),
  },
  {
    name: "the formatting of the system prompt",
    advice: "Send `system` exactly as it was first sent, with its whitespace.",
    find: (exchange, { parent }) =>
      exchange.system.attribution === parent.system.attribution && compareRawPart("system", exchange, parent),
  },
  {
    name: "whitespace at the edges of a text block",
    advice: "Send text exactly as it was first sent: the cache also counts whitespace at its edges.",
    find({ history }, { parent }) {
      const current = listMessages(history);
      const index = listMessages(parent.history).findIndex((old, at) => {
        const now = current[at] ?? old;
        return now !== old && joinHashes(now) === joinHashes(old) && joinTexts(now) !== joinTexts(old);
      });
      return index >= 0 && `messages.${index}`;
    },
  },
];

/** `isGuess`: the difference is one of `POSSIBLE`. */
type Detail = Pick<Difference, "name" | "advice"> & { isGuess: boolean };

const listDistinct = ({ details }: Subject<Detail>, key: "name" | "advice"): string[] => [
  ...new Set(details.map((detail) => detail[key])),
];

export default defineCheck<Detail>({
  title: "A change affects only the prompt cache",
  checkName: "Cache stability",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect({ exchange, link, edits, loss }) {
    // Each model has its own cache, so after a model switch no other difference matters.
    if (!link || exchange.kind !== "turn" || exchange.model !== link.parent.model) return null;
    const lostWithoutEdit = edits.length === 0 && !loss.brokeCache && countRewrittenTokens(link.parent.usage, exchange.usage) > 0;
    for (const difference of lostWithoutEdit ? [...CERTAIN, ...POSSIBLE] : CERTAIN) {
      const { name, advice, find } = difference;
      const path = find(exchange, link);
      if (path) return { path, name, advice, isGuess: POSSIBLE.includes(difference) };
    }
    return null;
  },
  say: (subject) => `${capitalise(listDistinct(subject, "name").join(" and "))} changed`,
  effect: "That invalidates the prompt cache, but harms no thinking.",
  fix: (subject) => ({ advice: listDistinct(subject, "advice").join(" ") }),
});
