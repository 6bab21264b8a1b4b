import { remembered } from "@/lib/base/maps";
import type { Answer, DraftRequest } from "./call";
import { baseName } from "./files/file-names";
import type { SourceLine } from "./source";

interface LoneResponse {
  where: SourceLine;
  answer: Answer;
}

const REQUEST_WORD = /request|(?<![a-z])req(?![a-z])|input/gi;
const RESPONSE_WORD = /response|(?<![a-z])resp?(?![a-z])|reply|output/gi;

/** A log line often quotes a rate limit or an overload. Such a response says nothing of the request that it answered. */
function mayShowBreak({ answer }: LoneResponse): boolean {
  return answer.response.status !== 429 && answer.response.status < 500;
}

/** Bodies that came without their other half, which may be in another file. Names only pair files: content tells what they are. */
export class BodyFiles {
  private readonly requests = new Map<string, DraftRequest[]>();
  private readonly responses = new Map<string, LoneResponse[]>();

  addRequest(draft: DraftRequest): void {
    remembered(this.requests, baseName(draft.place.file), () => []).push(draft);
  }

  addResponse({ source, line }: SourceLine, answer: Answer): void {
    source.supports = true;
    remembered(this.responses, baseName(source.name), () => []).push({ where: { source, line }, answer });
  }

  /** The request in the file of this base name. The same folder may be in the import twice, so the first stands for all. */
  request(name: string): DraftRequest | undefined {
    return this.requests.get(name)?.[0];
  }

  requestsNamed(pattern: RegExp): DraftRequest[] {
    return [...this.requests].flatMap(([name, drafts]) => (pattern.test(name) ? drafts : []));
  }

  takeResponse(name: string): Answer | undefined {
    const answer = this.responses.get(name)?.[0]?.answer;
    this.responses.delete(name);
    return answer;
  }

  /** Pairs `turn-1.request.json` with `turn-1.response.json`, and returns the responses that are still alone and may matter. */
  pairByName(): SourceLine[] {
    const pairs = new Map<string, { drafts: DraftRequest[]; responses: LoneResponse[] }>();
    const pairOf = (path: string, word: RegExp): { drafts: DraftRequest[]; responses: LoneResponse[] } => {
      const stem = path.replace(/[^\\/]*$/, (name) => name.replace(word, "*").replace(/\.(?:jsonl?|txt|sse)(?:\.gz)?$/, ""));
      return remembered(pairs, stem, () => ({ drafts: [], responses: [] }));
    };
    for (const draft of [...this.requests.values()].flat())
      if (!draft.answer) pairOf(draft.place.file, REQUEST_WORD).drafts.push(draft);
    for (const lone of [...this.responses.values()].flat()) pairOf(lone.where.source.name, RESPONSE_WORD).responses.push(lone);

    return [...pairs.values()].flatMap(({ drafts: [draft, ...others], responses }) => {
      const [response] = responses;
      const acrossFiles = draft && response && draft.place.file !== response.where.source.name;
      if (!acrossFiles || others.length > 0 || responses.length > 1)
        return responses.filter(mayShowBreak).map(({ where }) => where);
      draft.answer = response.answer;
      return [];
    });
  }
}
