import { BUILT_IN_MODELS, type ModelTable } from "./models";

/**
 * Returns the built-in table, or the one that `PREFIXSCOPE_MODELS` extends. The file's reader is imported lazily, because its
 * validator takes as long to load as a small log takes to analyse.
 */
export async function loadModelsFromEnv(): Promise<ModelTable> {
  const path = process.env.PREFIXSCOPE_MODELS;
  return path ? (await import("./model-file")).readModelFile(path) : BUILT_IN_MODELS;
}
