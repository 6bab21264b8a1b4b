import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import type { LoggedRequest, Placement } from "@/lib/log/log";
import { hashSending, isFuller, makeAnsweredKey, makeOpenKey, makeTwinKey } from "@/lib/log/request-keys";
import type { DraftRequest } from "../call";
import { AnswerTraitReader, hashTraits, isBlank } from "./answer-traits";
import { isDuplicate, type RequestInFile } from "./is-duplicate";
import { hashKeyedParams } from "./keyed-params";
import { countSending, type SendingCount } from "./sending-counts";

/** Deduplicates the records of one import. `is-duplicate.ts` explains the problem and has the rule. */

/** A record is compared with at most this many calls, so a log with thousands of equal requests still takes linear time. */
const MAX_CANDIDATES = 50;
const MAX_OTHER_FILES = 50;

/** One call to the API, and the record that shows most of its answer. */
interface Call {
  key: Hash;
  fullest: RequestInFile;
}

/** Gives each draft its keys. Drafts come in file order, and `place.index` starts at 0 in each file. */
function* assignKeys(drafts: DraftRequest[], content: ContentStore): Generator<RequestInFile> {
  const sendings = new Map<Hash, SendingCount>();
  let file: LoggedRequest[] = [];
  for (const draft of drafts) {
    const { answer, repeat: statedRepeat, ...sent } = draft;
    const startsFile = sent.place.index === 0;
    if (startsFile) sendings.clear();
    const keyParts = { ...sent, params: hashKeyedParams(sent.params, content) };
    const sending = hashSending(keyParts);
    const earlier = sendings.get(sending);
    // An export is one file that can hold several. A repeat number that comes again shows where the next of them starts.
    const startsExportedFile = earlier?.repeat === statedRepeat && answer === null;
    if (startsFile || startsExportedFile) file = [];
    const count = countSending(draft, earlier);
    sendings.set(sending, count);
    const openKey = makeOpenKey(sending, count.repeat);
    const request = {
      key: answer?.id ? makeAnsweredKey(keyParts, answer.id) : openKey,
      openKey,
      ...sent,
      response: answer?.response ?? null,
    };
    file.push(request);
    yield { request, file };
  }
}

/** Groups records into calls. Add the records that have a response first, so that the others can find them by `openKey`. */
class CallIndex {
  private readonly byFinalKey = new Map<Hash, Call>();
  /** The calls that a record with this key may be a copy of. */
  private readonly candidates = new Map<Hash, Call[]>();

  constructor(private readonly traits: AnswerTraitReader) {}

  /** Returns the call that the record belongs to. */
  add(record: RequestInFile): Call {
    const { key, openKey, response } = record.request;
    const call = this.findCall(record) ?? this.createCall(record);
    if (call.fullest !== record && this.showsMore(record, call.fullest)) call.fullest = record;
    for (const lookupKey of response ? new Set([key, openKey]) : [key]) {
      const calls = getOrCreate(this.candidates, lookupKey, () => []);
      if (!calls.slice(-MAX_CANDIDATES).includes(call)) calls.push(call);
    }
    return call;
  }

  private findCall(record: RequestInFile): Call | undefined {
    const { key, response } = record.request;
    const candidates = (this.candidates.get(key) ?? []).slice(-MAX_CANDIDATES);
    // Only a record without a response may match by `openKey`.
    const matching = candidates.filter(
      ({ fullest }) => (!response || fullest.request.key === key) && isDuplicate(record, fullest, this.traits),
    );
    return matching.find(({ fullest }) => fullest.file === record.file) ?? matching[0];
  }

  private createCall(record: RequestInFile): Call {
    const { request, file } = record;
    let key = request.key;
    if (this.byFinalKey.has(key)) {
      const traits = request.response ? this.traits.readResponse(request) : this.traits.readWithReplays(request, file);
      key = makeTwinKey(key, hashTraits(traits));
    }
    return getOrCreate(this.byFinalKey, key, () => ({ key, fullest: record }));
  }

  private showsMore(record: RequestInFile, than: RequestInFile): boolean {
    if (than.request.response) return isFuller(record.request.response, than.request.response);
    return isBlank(this.traits.readWithReplays(than.request, than.file));
  }
}

/** Returns the distinct requests of an import, each with its fullest response, and one placement for each draft, in order. */
export function mergeDrafts(
  drafts: DraftRequest[],
  content: ContentStore,
): { requests: LoggedRequest[]; placements: Placement[] } {
  const records = [...assignKeys(drafts, content)];
  const calls = new CallIndex(new AnswerTraitReader(content));
  const answeredCalls = new Map<RequestInFile, Call>();
  for (const record of records) if (record.request.response) answeredCalls.set(record, calls.add(record));

  const requests = new Map<Hash, LoggedRequest>();
  const placements = records.map((record) => {
    const { key, fullest } = answeredCalls.get(record) ?? calls.add(record);
    const { place, tags } = record.request;
    const request = getOrCreate(requests, key, () => ({ ...record.request, key, response: fullest.request.response }));
    if (place.file !== request.place.file)
      request.alsoIn = [...new Set(request.alsoIn).add(place.file)].slice(0, MAX_OTHER_FILES);
    return { key, ...place, ...(tags && { tags }) };
  });
  return { requests: [...requests.values()], placements };
}
