import { type Caller, requireMember } from "@/lib/server/caller";
import { importLogs } from "@/lib/server/imports/import-logs";
import { updateSession } from "@/lib/server/sessions/update-session";
import { SAMPLES } from "./catalogue";
import { sampleLines } from "./sample-log";

interface LoadedSample {
  sample: string;
  id: string;
  url: string;
}

/** Each sample goes through the ordinary import, as one of its own. One that is already there keeps its title and tags. */
export async function loadSamples(caller: Caller, origin: string): Promise<{ sessions: LoadedSample[] }> {
  requireMember(caller);
  const sessions: LoadedSample[] = [];
  for (const sample of SAMPLES) {
    const bytes = new Blob([...sampleLines(sample)]).stream();
    const imported = await importLogs(caller, [{ name: `synthetic-${sample.id}.jsonl`, bytes }], { origin });
    for (const { id, url } of imported.sessions) {
      if (imported.requests > 0) await updateSession(caller, id, { title: sample.title, tags: ["synthetic"] });
      sessions.push({ sample: sample.id, id, url });
    }
  }
  return { sessions };
}
