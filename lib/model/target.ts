import { isListed, type ModelTable, plainModelId, rulesOf } from "./models";

/** A misspelt target would be judged as an unknown model, and a gate would pass on less than it was asked to check. */
export function targetModel(spelling: string, models: ModelTable): string {
  const ids = [spelling, `claude-${spelling}`].map((name) => plainModelId(models, name));
  const id = ids.find((name) => isListed(rulesOf(models, name)));
  if (id) return id;
  throw new Error(
    `the target ${spelling} is not in the model table. Choose from ${[...models.rules.keys()].join(", ")}, or add it with PREFIXSCOPE_MODELS.`,
  );
}
