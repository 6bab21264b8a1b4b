import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { asArray, asObject, isObject } from "@/lib/base/json";
import { formatList, toExcerpt } from "@/lib/base/words";
import { hasCaveat } from "@/lib/log/log";
import {
  BETA_HEADER,
  FIXED_PARAMETERS,
  findChangedFixedFields,
  isEditAllowedInThread,
  type ThreadRequest,
} from "@/lib/model/thread-rules";
import { adviseOnInstruction, canUse } from "../features";
import type { FixStep } from "../fix-steps";
import { adviseOnRunnerThread } from "../fixes/shared";
import { defineRefusalCheck } from "../refusal-check";
import type { Kind, Remedy, Subject } from "../rule";

/**
 * A message thread keeps `system`, `tools` and the conversation on the server, and a continuation sends only the new messages.
 * The API refuses a request that would change what the thread holds. Each way of doing so is a kind.
 */

interface Misuse {
  fault: "token_count" | "compaction" | "context_editing" | "setup_resent" | "setting_changed" | "continued_twice" | "other";
  /** The request's fields that are at fault. */
  fields: string[];
}

type Located = Misuse & { path: string | null };

const NEW_THREAD = 'send the whole conversation with `system`, `tools` and `thread: {"type": "create"}`';
const WITHOUT_THREAD = "leave out `thread`, and send the whole conversation with `system` and `tools`";
const PREVIOUS_ID = "thread.previous_message_id";

const locate = (fault: Misuse["fault"], path: string | null, fields: string[] = []): Located => ({ fault, path, fields });
const remove = (path: string): FixStep => ({ do: "remove", path });
const quoteFields = (fields: string[]): string => formatList(fields.map((name) => `\`${name}\``));

function findUnsupportedFeature({ params, logged, history }: Exchange): Located | null {
  if (logged.endpoint === "count_tokens") return locate("token_count", "thread");
  const summary = isObject(params.compaction) ? "compaction" : getTraits(history).signedCompaction;
  if (summary) return locate("compaction", summary);
  const edit = asArray(asObject(params.context_management).edits).find((entry) => !isEditAllowedInThread(entry));
  if (edit === undefined) return null;
  return locate(String(asObject(edit).type).startsWith("compact_") ? "compaction" : "context_editing", "context_management");
}

/**
 * The API refuses even `system: null`. But loggers write null for an absent field, so a null counts only if the error names it.
 */
function findResentSetup({ params, logged, error }: Exchange): Located | null {
  const fields = (["system", "tools"] as const).filter(
    (name) => logged[name] !== null || (name in params && error?.message.includes(name)),
  );
  return fields[0] ? locate("setup_resent", fields[0], fields) : null;
}

const asThreadRequest = ({ params, logged, requestedModel }: Exchange): ThreadRequest => ({
  params: { ...params, model: requestedModel },
  betas: logged.betas,
});

function findChangedSetting(exchange: Exchange): Located | null {
  const { continues } = exchange;
  if (!continues || [continues, exchange].some(({ logged }) => hasCaveat(logged, "settings"))) return null;
  const fields = findChangedFixedFields(asThreadRequest(continues), asThreadRequest(exchange));
  return fields[0] ? locate("setting_changed", fields.find((name) => name !== BETA_HEADER) ?? null, fields) : null;
}

function leaveSetupOut({ exchange, request, detail: { fields } }: Subject<Misuse>): Remedy {
  let creator = exchange;
  while (creator.continues) creator = creator.continues;
  const differs = (part: "system" | "tools"): boolean =>
    exchange.logged[part] !== null && exchange.logged[part] !== creator.logged[part];
  const changeTools = canUse("toolChanges", request)
    ? "append a `tool_addition` or `tool_removal` block in a system-role message, and send its beta header from the thread's first request on"
    : `start a new thread: ${NEW_THREAD}`;
  const advice = [
    `Send ${quoteFields(fields)} only in the request that creates the thread, and leave ${fields.length > 1 ? "them" : "it"} out of every continuation.`,
    differs("system") &&
      `This request's \`system\` differs from the thread's. To change an instruction, ${adviseOnInstruction(request)}.`,
    differs("tools") && `This request's \`tools\` differ from the thread's. To change the tools, ${changeTools}.`,
  ];
  return { advice: advice.filter(Boolean).join(" "), steps: fields.map(remove) };
}

/** `mcp_servers` gets no step, because its value can hold a token, which must not appear in a snippet. */
function keepSettings({ exchange, detail: { fields } }: Subject<Misuse>): Remedy {
  const earlier = exchange.continues?.params ?? {};
  const steps = fields
    .filter((name) => name === "fallbacks" || FIXED_PARAMETERS.includes(name))
    .map((name): FixStep => (earlier[name] === undefined ? remove(name) : { do: "set", fields: { [name]: earlier[name] } }));
  return {
    advice: `Send the same ${quoteFields(fields)} on every request of a thread. To make the change, start a new thread: ${NEW_THREAD}.`,
    steps,
  };
}

function createKind(id: Misuse["fault"], wording: Omit<Kind<Subject<Misuse>>, "id" | "is" | "effect">): Kind<Subject<Misuse>> {
  return { id, is: ({ detail }) => detail.fault === id, ...wording };
}

export default defineRefusalCheck<Misuse>({
  title: "A message thread was misused",
  checkName: "Message threads",
  severity: "lint",
  // The lookahead skips errors about a missing beta header, which belong to `beta_header_missing`.
  refusal: /^(?!.*(Extra inputs|message-threads-\d)).*(thread|previous_message_id)/is,
  follow() {
    const continued = new Set<Exchange>();
    return (request, { refused }) => {
      const { exchange } = request;
      const { params, logged, continues, continuesId, error } = exchange;
      if (!isObject(params.thread) || !canUse("threads", request)) return null;
      const isSecondContinuation = continues !== null && continued.has(continues);
      // Only a completed continuation counts, since a failed or interrupted one may be sent again.
      if (continues && exchange.kind === "turn" && hasSucceeded(exchange) && !logged.response?.partial) continued.add(continues);

      const unsupported = findUnsupportedFeature(exchange);
      if (unsupported) return unsupported;
      const changed = continuesId === null ? null : (findResentSetup(exchange) ?? findChangedSetting(exchange));
      if (changed) return changed;
      if (isSecondContinuation || (refused && /already|in.flight/i.test(error?.message ?? "")))
        return locate("continued_twice", PREVIOUS_ID);
      return refused && locate("other", "thread");
    };
  },
  kinds: [
    createKind("setup_resent", {
      label: "A thread continuation sent `system` or `tools`",
      say: ({ detail }) => `A request that continues a thread sent ${quoteFields(detail.fields)}`,
      fix: leaveSetupOut,
    }),
    createKind("setting_changed", {
      label: "A thread continuation changed a setting",
      say: ({ detail }) => `A request that continues a thread changed ${quoteFields(detail.fields)}`,
      fix: keepSettings,
    }),
    createKind("continued_twice", {
      label: "One reply of a thread was continued twice",
      fix: {
        advice: `Continue each reply once, and always from the newest reply's id. To branch, or if that reply never arrived, start a new thread: ${NEW_THREAD}.`,
      },
    }),
    createKind("context_editing", {
      label: "A thread was combined with context editing",
      fix: (subject) => ({
        advice: `Choose one of the two. To let the API clear old content, ${WITHOUT_THREAD}. To keep the thread, leave out the edit.${adviseOnRunnerThread(subject)}`,
      }),
    }),
    createKind("compaction", {
      label: "A thread was combined with compaction",
      fix: (subject) => ({
        advice: `Choose one of the two. To let the API compact, ${WITHOUT_THREAD}. To keep using threads, write the summary yourself, and create a new thread from it without the earlier thinking.${adviseOnRunnerThread(subject)}`,
      }),
    }),
    createKind("token_count", {
      label: "A token count was sent with `thread`",
      fix: { advice: `To count tokens, ${WITHOUT_THREAD}.` },
    }),
  ],
  say: ({ exchange: { error } }) => error && `The API refused a request of a thread: "${toExcerpt(error.message, 200)}"`,
  fix: { advice: `Change what the error names. If the thread cannot take the request, ${WITHOUT_THREAD}.` },
});
