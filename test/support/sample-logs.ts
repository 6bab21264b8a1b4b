import { SAMPLES, type Sample } from "@/lib/samples/catalogue";
import { generateSampleLines } from "@/lib/samples/sample-log";

/** A sample's log. With another `id` it is a new session that shares no request with the sample. */
export function sampleLog(name: string, changes: Partial<Sample> = {}) {
  const sample = SAMPLES.find(({ id }) => id === name);
  if (!sample) throw new Error(`There is no sample ${name}.`);
  return [...generateSampleLines({ ...sample, ...changes })].join("");
}
