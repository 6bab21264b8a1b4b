import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import type { ContentStore } from "@/lib/log/content-store";
import { areSeenApart, type LoggedRequest, type Placement } from "@/lib/log/log";
import type { DraftRequest } from "../call";
import { AnswerTraitReader, type AnswerTraits, contradict, digestOf, isBlank } from "./answer-traits";
import { isFuller, keyById, openKeyOf, sendingOf, twinKeyOf } from "@/lib/log/request-keys";

/** Only so many equal requests are told apart by comparison, which keeps a log of thousands of them linear. */
const WEIGHED = 50;

/** A request as one file has it, and the other requests of that file. */
interface RequestInFile {
  request: LoggedRequest;
  file: LoggedRequest[];
}

/** One call to the API, with the sighting that shows most of its answer. */
interface Call {
  key: Hash;
  witness: RequestInFile;
}

/** What a file has shown of the latest of its equal sendings. */
export interface SendingCount {
  repeat: number;
  answered: boolean;
}

export const hashSending = (draft: DraftRequest): Hash => sendingOf({ ...draft, params: draft.keyedParams });

/** Counts a draft after the equal sending that its file had last. */
export function countSending({ answer, repeat, startedAt }: DraftRequest, earlier: SendingCount | undefined): SendingCount {
  // Some loggers write a request when it starts, and again with the same time when its reply is in.
  const completes = earlier && !earlier.answered && answer !== null && startedAt !== null;
  return { repeat: repeat ?? (earlier ? earlier.repeat + (completes ? 0 : 1) : 0), answered: answer !== null };
}

/** Gives each draft its keys. Drafts come in file order, and `place.index` starts again with each file. */
function* identified(drafts: DraftRequest[]): Generator<RequestInFile> {
  const sendings = new Map<Hash, SendingCount>();
  let file: LoggedRequest[] = [];
  for (const draft of drafts) {
    const { answer, repeat: statedRepeat, keyedParams, ...sent } = draft;
    if (sent.place.index === 0) sendings.clear();
    const keyed = { ...sent, params: keyedParams };
    const sending = sendingOf(keyed);
    const earlier = sendings.get(sending);
    // An export of several files starts over with each.
    if (sent.place.index === 0 || (earlier?.repeat === statedRepeat && answer === null)) file = [];
    const count = countSending(draft, earlier);
    sendings.set(sending, count);
    const openKey = openKeyOf(sending, count.repeat);
    const request = {
      key: answer?.id ? keyById(keyed, answer.id) : openKey,
      openKey,
      ...sent,
      response: answer?.response ?? null,
    };
    file.push(request);
    yield { request, file };
  }
}

/** Sorts sightings into calls. Give it those with a response first. */
class Calls {
  private readonly byKey = new Map<Hash, Call>();
  /** By the key of a sighting, and by its key without a reply. */
  private readonly equals = new Map<Hash, Call[]>();
  private readonly known = { logged: new Map<RequestInFile, AnswerTraits>(), shown: new Map<RequestInFile, AnswerTraits>() };

  constructor(private readonly outcomes: AnswerTraitReader) {}

  of(sighting: RequestInFile): Call {
    const { key, openKey, response } = sighting.request;
    const call = this.find(sighting) ?? this.begin(sighting);
    if (call.witness !== sighting && this.showsMore(sighting, call.witness)) call.witness = sighting;
    for (const name of response ? new Set([key, openKey]) : [key]) {
      const equals = remembered(this.equals, name, () => []);
      if (!equals.slice(-WEIGHED).includes(call)) equals.push(call);
    }
    return call;
  }

  private find(sighting: RequestInFile): Call | undefined {
    const { key, response } = sighting.request;
    const equals = (this.equals.get(key) ?? []).slice(-WEIGHED);
    const fitting = equals.filter(({ witness }) => (!response || witness.request.key === key) && !this.differ(sighting, witness));
    return fitting.find(({ witness }) => witness.file === sighting.file) ?? fitting[0];
  }

  private begin(sighting: RequestInFile): Call {
    const { key: plain, response } = sighting.request;
    const key = this.byKey.has(plain) ? twinKeyOf(plain, digestOf(this.outcome(sighting, response ? "logged" : "shown"))) : plain;
    return remembered(this.byKey, key, () => ({ key, witness: sighting }));
  }

  private differ(a: RequestInFile, b: RequestInFile): boolean {
    if (areSeenApart(a.request, b.request)) return true;
    const [first, second] = [a.request.response, b.request.response];
    if (first && second) {
      const isCopy = first.body === second.body && first.status === second.status;
      return !isCopy && contradict(this.outcome(a, "logged"), this.outcome(b, "logged"));
    }
    return a.file !== b.file && contradict(this.outcome(a, "shown"), this.outcome(b, "shown"));
  }

  private showsMore(sighting: RequestInFile, than: RequestInFile): boolean {
    if (than.request.response) return isFuller(sighting.request.response, than.request.response);
    return isBlank(this.outcome(than, "shown"));
  }

  private outcome(sighting: RequestInFile, by: "logged" | "shown"): AnswerTraits {
    return remembered(this.known[by], sighting, () => this.outcomes[by](sighting.request, sighting.file));
  }
}

/** The distinct requests of an import, each with its fullest response, and every place where one was seen. */
export function mergeDrafts(
  drafts: DraftRequest[],
  content: ContentStore,
): { requests: LoggedRequest[]; placements: Placement[] } {
  const seen = [...identified(drafts)];
  const calls = new Calls(new AnswerTraitReader(content));
  const callOf = new Map(seen.filter(({ request }) => request.response).map((sighting) => [sighting, calls.of(sighting)]));

  const requests = new Map<Hash, LoggedRequest>();
  const placements = seen.map((sighting) => {
    const { key, witness } = callOf.get(sighting) ?? calls.of(sighting);
    const { place, tags } = sighting.request;
    const request = remembered(requests, key, () => ({ ...sighting.request, key, response: witness.request.response }));
    if (place.file !== request.place.file) request.alsoIn = [...new Set(request.alsoIn).add(place.file)].slice(0, WEIGHED);
    return { key, ...place, ...(tags && { tags }) };
  });
  return { requests: [...requests.values()], placements };
}
