import { getOrCreate } from "@/lib/base/maps";
import type { Answer, DraftRequest } from "./call";
import { getBaseName } from "./files/file-names";
import type { SourceLine } from "./source";

/** A response whose request is not in the same file. */
interface LoneResponse {
  where: SourceLine;
  answer: Answer;
}

interface FilePair {
  drafts: DraftRequest[];
  responses: LoneResponse[];
}

const REQUEST_WORD = /request|(?<![a-z])req(?![a-z])|input/gi;
const RESPONSE_WORD = /response|(?<![a-z])resp?(?![a-z])|reply|output/gi;

/**
 * Application logs often quote a rate limit or an overload error. Such a response cannot show a break, so it may stay unpaired.
 */
function mayShowBreak({ answer }: LoneResponse): boolean {
  return answer.response.status !== 429 && answer.response.status < 500;
}

/**
 * Pairs request bodies and response bodies that were saved in separate files. A file's content decides whether it is a request
 * or a response, and file names are used only for pairing.
 */
export class BodyFiles {
  private readonly requests = new Map<string, DraftRequest[]>();
  private readonly responses = new Map<string, LoneResponse[]>();

  addRequest(draft: DraftRequest): void {
    getOrCreate(this.requests, getBaseName(draft.place.file), () => []).push(draft);
  }

  addResponse({ source, line }: SourceLine, answer: Answer): void {
    source.supports = true;
    getOrCreate(this.responses, getBaseName(source.name), () => []).push({ where: { source, line }, answer });
  }

  /** The request in the file with this base name. If the same folder was imported twice, the first copy wins. */
  findRequest(name: string): DraftRequest | undefined {
    return this.requests.get(name)?.[0];
  }

  findRequestsByName(pattern: RegExp): DraftRequest[] {
    return [...this.requests].flatMap(([name, drafts]) => (pattern.test(name) ? drafts : []));
  }

  takeResponse(name: string): Answer | undefined {
    const answer = this.responses.get(name)?.[0]?.answer;
    this.responses.delete(name);
    return answer;
  }

  /** Pairs `turn-1.request.json` with `turn-1.response.json`. Returns the unpaired responses that could hide a break. */
  pairByName(): SourceLine[] {
    const pairs = new Map<string, FilePair>();
    const getPair = (path: string, word: RegExp): FilePair => {
      const stem = path.replace(/[^\\/]*$/, (name) => name.replace(word, "*").replace(/\.(?:jsonl?|txt|sse)(?:\.gz)?$/, ""));
      return getOrCreate(pairs, stem, () => ({ drafts: [], responses: [] }));
    };
    for (const draft of [...this.requests.values()].flat())
      if (!draft.answer) getPair(draft.place.file, REQUEST_WORD).drafts.push(draft);
    for (const lone of [...this.responses.values()].flat()) getPair(lone.where.source.name, RESPONSE_WORD).responses.push(lone);

    const unpaired: LoneResponse[] = [];
    for (const { drafts, responses } of pairs.values()) {
      const [draft] = drafts;
      const [response] = responses;
      const isOneToOne = drafts.length === 1 && responses.length === 1;
      if (isOneToOne && draft && response && draft.place.file !== response.where.source.name) draft.answer = response.answer;
      else for (const lone of responses) unpaired.push(lone);
    }
    return unpaired.filter(mayShowBreak).map(({ where }) => where);
  }
}
