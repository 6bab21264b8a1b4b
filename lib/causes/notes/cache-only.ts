import { firstRespelled } from "@/lib/analysis/diff/parent-diff";
import type { ParentLink } from "@/lib/analysis/link/link";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { contentIn, messagesUpTo } from "@/lib/analysis/read/history";
import type { Message } from "@/lib/analysis/read/message";
import { asObject, type Json } from "@/lib/base/json";
import { pluck } from "@/lib/base/maps";
import { capitalised } from "@/lib/base/words";
import { blocksOf, objectsIn } from "@/lib/model/blocks";
import { canonical } from "@/lib/model/canonical";
import { rewrittenTokens } from "@/lib/model/usage";
import { defineCheck, type Subject } from "../rule";

interface Difference {
  name: string;
  advice: string;
  /** Its path, where the request has it. */
  find(exchange: Exchange, link: ParentLink): string | null | false;
}

const spelled = (value: Json | undefined): string => JSON.stringify(canonical(value ?? null));

/** `counted` gives what counts of a parameter, with its default filled in. */
function parameter(path: string, advice: string, counted = (value?: Json): Json | undefined => value): Difference {
  const of = ({ params }: Exchange): string => spelled(counted(params[path]));
  return { name: `the ${path} parameter`, advice, find: (exchange, { parent }) => of(exchange) !== of(parent) && path };
}

const keep = (path: string): string => `Keep \`${path}\` the same for the whole conversation.`;
const THINKING = "Send the same `thinking` on every request of a conversation, tool continuations included.";
const thinkingMode = ({ params }: Exchange): Json[] => [
  asObject(params.thinking).type ?? null,
  asObject(params.thinking).budget_tokens ?? null,
];

/** In the order of the prompt. Each is documented to cost cache. */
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
      const [before, after] = [thinkingMode(parent), thinkingMode(exchange)];
      // Leaving it out means one mode on some models and another on others.
      return before[0] !== null && after[0] !== null && spelled(before) !== spelled(after) && "thinking";
    },
  },
  parameter("speed", keep("speed"), (speed) => speed ?? "standard"),
  parameter("tool_choice", keep("tool_choice"), (choice) => choice ?? { type: "auto" }),
  {
    name: "the order of keys in a tool call's input",
    advice: "Store and replay a tool call's input with its keys in the order that the API gave them.",
    find(_, link) {
      const call = firstRespelled(link, "inputLayout");
      return call && `${call}.input`;
    },
  },
];

const hashesOf = (message: Message): string => pluck(contentIn([message]), "hash").join();

function textsOf(message: Message): string {
  const objects = objectsIn(blocksOf(message.read().content));
  return JSON.stringify(objects.flatMap(({ text, content }) => [text, content].filter((value) => typeof value === "string")));
}

/** A thread continuation sends neither part. */
const respelled = (part: "system" | "tools", a: Exchange, b: Exchange): string | false =>
  a.continuesId === null && b.continuesId === null && a.logged[part] !== b.logged[part] && part;

const betasOf = ({ logged }: Exchange): string | undefined => logged.betas?.toSorted().join();

/** These may cost cache, so they are named only where it was lost and nothing else differs. */
const POSSIBLE: Difference[] = [
  parameter("thinking", THINKING),
  parameter("output_config", keep("output_config"), (config) => ({ ...asObject(config), effort: null })),
  ...["output_format", "context_management", "inference_geo"].map((path) => parameter(path, keep(path))),
  {
    name: "the set of beta headers",
    advice: "Send the same beta headers on every request of a conversation.",
    find: (exchange, { parent }) =>
      ![exchange, parent].some(({ logged }) => logged.betas === null) && betasOf(exchange) !== betasOf(parent) && "betas",
  },
  {
    name: "a deferred tool, a default or a cache_control marker in the tools",
    advice: "Send the same `tools` on every request, deferred ones included.",
    find: (exchange, { parent }) => respelled("tools", exchange, parent),
  },
  {
    name: "the spelling of the system prompt, or its cache_control markers,",
    advice: "Send `system` exactly as it was first sent, with its whitespace and markers.",
    find: (exchange, { parent }) =>
      exchange.system.attribution === parent.system.attribution && respelled("system", exchange, parent),
  },
  {
    name: "whitespace at the edges of a text block",
    advice: "Send text exactly as it was first sent: the cache also counts whitespace at its edges.",
    find({ history }, { parent }) {
      const current = messagesUpTo(history);
      const index = messagesUpTo(parent.history).findIndex((old, at) => {
        const now = current[at] ?? old;
        return now !== old && hashesOf(now) === hashesOf(old) && textsOf(now) !== textsOf(old);
      });
      return index >= 0 && `messages.${index}`;
    },
  },
];

type Detail = Pick<Difference, "name" | "advice">;

const distinct = ({ details }: Subject<Detail>, key: keyof Detail): string[] => [
  ...new Set(details.map((detail) => detail[key])),
];

export default defineCheck<Detail>({
  title: "A change that costs only cache",
  checkName: "Cache stability",
  severity: "note",
  arisesIn: "request",
  cacheLoss: "cache_only",
  retestNeeds: [],
  detect({ exchange, link, edits, loss }) {
    // Another model has another cache.
    if (!link || exchange.kind !== "turn" || exchange.model !== link.parent.model) return null;
    const lost = edits.length === 0 && !loss.brokeCache && rewrittenTokens(link.parent.usage, exchange.usage) > 0;
    for (const { name, advice, find } of lost ? [...CERTAIN, ...POSSIBLE] : CERTAIN) {
      const path = find(exchange, link);
      if (path) return { path, name, advice };
    }
    return null;
  },
  say: (subject) => `${capitalised(distinct(subject, "name").join(" and "))} changed`,
  effect: "That costs prompt cache and no thinking.",
  fix: (subject) => ({ advice: distinct(subject, "advice").join(" ") }),
});
