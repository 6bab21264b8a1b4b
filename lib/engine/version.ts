import { hashOf } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import { CAUSE_NAMES, CAUSES } from "@/lib/causes/causes";
import type { ModelTable } from "@/lib/model/models";

/** Raise it with any change that can alter a verdict, a finding or a figure. A test notices where that was forgotten. */
const ENGINE_VERSION = 7;

const stamps = new WeakMap<ModelTable, string>();

/** Stored results that bear another stamp are computed anew. A new cause, kind, model or price changes it by itself. */
export function resultStamp(models: ModelTable): string {
  return remembered(stamps, models, () => {
    const causes = CAUSE_NAMES.map((cause) => [cause, CAUSES[cause].kinds?.map(({ id }) => id)]);
    return `${ENGINE_VERSION}.${hashOf(JSON.stringify([[...models.rules], [...models.aliases], causes]))}`;
  });
}
