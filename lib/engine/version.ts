import { CAUSE_NAMES, CAUSES } from "@/lib/causes/causes";
import { hashOf } from "@/lib/model/content-store";
import type { ModelTable } from "@/lib/model/models";

/** Raise it with any change that can alter a verdict, a finding or a figure. A test notices where that was forgotten. */
const ENGINE_VERSION = 6;

/** Stored results that bear another stamp are computed anew. A new cause, kind, model or price changes it by itself. */
export function resultStamp({ rules, aliases }: ModelTable): string {
  const causes = CAUSE_NAMES.map((cause) => [cause, CAUSES[cause].kinds?.map(({ id }) => id)]);
  return `${ENGINE_VERSION}.${hashOf(JSON.stringify([[...rules], [...aliases], causes]))}`;
}
