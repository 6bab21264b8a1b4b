import { BUILT_IN_MODELS, type ModelTable } from "./models";

/** The file's validator takes as long to load as a small log takes to check. */
export async function modelsFromEnv(): Promise<ModelTable> {
  const path = process.env.PREFIXSCOPE_MODELS;
  return path ? (await import("./model-file")).readModelFile(path) : BUILT_IN_MODELS;
}
