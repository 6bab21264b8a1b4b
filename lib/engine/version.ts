import { computeHash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import { CAUSE_NAMES, CAUSES } from "@/lib/causes/causes";
import { DOUBT_MESSAGES } from "@/lib/examination/health/doubt-messages";
import { FALLBACK_TITLES } from "@/lib/examination/title";
import { listAllAdvice } from "@/lib/import/omissions";
import type { ModelTable } from "@/lib/model/models";

/**
 * The server stores a summary of each session together with a stamp, and analyses the session again when the stamp changes.
 * A stamp looks like `7.<hash of the tables>.<hash of the stored wording>`. Only its first part is maintained by hand.
 */

/**
 * Raise this with any change to the logic that can alter a verdict, a finding, a fix's steps or a figure.
 * `test/unit/engine/version.test.ts` fails if you forget. Rewording a sentence never needs a new version.
 */
const ENGINE_VERSION = 10;

/** Identifies the facts that the engine computes. A new cause, kind, model or price changes the result automatically. */
export function computeFactsStamp(models: ModelTable): string {
  const causes = CAUSE_NAMES.map((cause) => [cause, CAUSES[cause].kinds?.map(({ id }) => id)]);
  // A model's caveat is a sentence, so only its presence is a fact.
  const rules = [...models.rules].map(([id, modelRules]) => [id, { ...modelRules, caveat: modelRules.caveat !== null }]);
  return `${ENGINE_VERSION}.${computeHash(JSON.stringify([rules, [...models.aliases], causes]))}`;
}

/** Lists the wording that a stored summary can contain. Every other sentence is written when it is read, so cannot go stale. */
export function listStoredWording(): string[] {
  const rules = CAUSE_NAMES.map((cause) => CAUSES[cause]);
  const causeLabels = rules.flatMap(({ title, kinds = [] }) => [title, ...kinds.map(({ label }) => label)]);
  // Counts of 1 and 2 cover the singular and the plural of each message.
  const doubtMessages = Object.values(DOUBT_MESSAGES).flatMap((writeMessage) => [writeMessage(1), writeMessage(2)]);
  return [...causeLabels, ...doubtMessages, ...listAllAdvice(), ...Object.values(FALLBACK_TITLES)];
}

const stampCache = new WeakMap<ModelTable, string>();

/** Returns the stamp under which summaries are stored. It changes with the facts, and with any wording that is stored. */
export function computeResultStamp(models: ModelTable): string {
  return getOrCreate(
    stampCache,
    models,
    () => `${computeFactsStamp(models)}.${computeHash(JSON.stringify(listStoredWording()))}`,
  );
}
