import { SAMPLES } from "@/lib/samples/catalogue";
import { generateSampleLines } from "@/lib/samples/sample-log";
import { type Caller, requireMember } from "../caller";
import { updateSession } from "../sessions/update-session";
import { importLogs } from "./import-upload";

interface LoadedSample {
  sample: string;
  id: string;
  url: string;
}

/** Imports each sample as an ordinary upload. A sample that is stored already keeps its title and tags. */
export async function loadSamples(caller: Caller, origin: string): Promise<{ sessions: LoadedSample[] }> {
  requireMember(caller);
  const sessions: LoadedSample[] = [];
  for (const sample of SAMPLES) {
    const bytes = new Blob([...generateSampleLines(sample)]).stream();
    const imported = await importLogs(caller, [{ name: `synthetic-${sample.id}.jsonl`, bytes }], { origin, sample: true });
    for (const { id, url } of imported.sessions) {
      if (imported.requests > 0) await updateSession(caller, id, { title: sample.title, addTags: ["synthetic"] });
      sessions.push({ sample: sample.id, id, url });
    }
  }
  return { sessions };
}
