import type { Hash } from "@/lib/model/content-store";
import type { LoggedRequest, Placement } from "@/lib/model/log";
import type { Draft } from "./call";
import { isFuller, keyById, openKeyOf, sendingOf } from "./identity";

/** Gives each draft its keys. Drafts come in file order, and `place.index` starts again with each file. */
function* identified(drafts: Draft[]): Generator<LoggedRequest> {
  const sendings = new Map<Hash, { repeat: number; answered: boolean }>();
  for (const { answer, repeat: statedRepeat, ...sent } of drafts) {
    if (sent.place.index === 0) sendings.clear();
    const sending = sendingOf(sent);
    const earlier = sendings.get(sending);
    // Some loggers write a request when it starts, and again with the same time when its reply is in.
    const completes = earlier && !earlier.answered && answer !== null && sent.startedAt !== null;
    const repeat = statedRepeat ?? (earlier ? earlier.repeat + (completes ? 0 : 1) : 0);
    sendings.set(sending, { repeat, answered: answer !== null });
    const openKey = openKeyOf(sending, repeat);
    yield { key: answer?.id ? keyById(sent, answer.id) : openKey, openKey, ...sent, response: answer?.response ?? null };
  }
}

/** The distinct requests of an import, each with its fullest response, and every place where one was seen. */
export function mergeDrafts(drafts: Draft[]): { requests: LoggedRequest[]; placements: Placement[] } {
  const seen = [...identified(drafts)];
  const answeredAs = new Map<Hash, Hash>();
  for (const { key, openKey, response } of seen) if (response && !answeredAs.has(openKey)) answeredAs.set(openKey, key);

  const requests = new Map<Hash, LoggedRequest>();
  const placements = seen.map((request) => {
    const key = request.response ? request.key : (answeredAs.get(request.key) ?? request.key);
    const known = requests.get(key);
    if (!known) requests.set(key, { ...request, key });
    else if (isFuller(request.response, known.response)) known.response = request.response;
    return { ...request.place, key };
  });
  return { requests: [...requests.values()], placements };
}
