import { pick } from "@/lib/base/maps";
import type { CostFigures } from "@/lib/cost/figures";
import {
  type AnalysedRequest,
  describeFindings,
  type Examination,
  healthOf,
  replayedBlocks,
  situationsOf,
  statusOf,
} from "@/lib/engine";
import type { Placement, Problem } from "@/lib/log/log";
import type { Effort, LinkReason, Reported, RequestKind, Status, Verdict } from "@/lib/model/vocabulary";
import type { Doubt, FindingView, Situation } from "@/lib/protocol/results";
import type { AccountInsight } from "@/lib/protocol/session-view";
import type { Framework } from "@/lib/recipes/frameworks";
import { type Recipe, recipesFor } from "@/lib/recipes/recipes";
import { enforcementOf } from "./enforcement";

/** The report of `check --json` and of an import. Programs depend on it: add fields, never rename or remove one. */
export interface Report {
  version: 1;
  status: Status;
  /** The model that every turn is judged and priced for, if one was chosen. */
  target: string | null;
  problems: Problem[];
  /** What keeps a log without a finding from being healthy. */
  doubts: Pick<Doubt, "reason" | "message">[];
  requests: ReportedRequest[];
  conversations: { id: string; status: Status; turns: number }[];
  findings: ReportedFinding[];
  cost: Omit<CostFigures, "formulas">;
  account: AccountInsight;
  situations: Situation[];
}

interface RequestReference {
  file: string;
  index: number;
}

interface ReportedRequest extends RequestReference {
  conversation: string;
  kind: RequestKind;
  turn: number;
  model: string | null;
  effort: Effort;
  parent: (RequestReference & { reason: LinkReason; inferred: boolean }) | null;
  blocks?: { path: string; verdict: Verdict; reported: Reported | null }[];
}

export interface ReportedFinding
  extends Omit<FindingView, "conversationIndex" | "firstRequestIndex" | "title" | "framework" | "lacks"> {
  conversation: string;
  firstRequest: RequestReference;
  /** The one that was chosen, else the one that the log shows. */
  framework: Framework | null;
  /** The fix in that framework's terms, the likeliest first. */
  recipes: Recipe[];
}

interface ReportOptions {
  placements: Placement[];
  problems: Problem[];
  blocks: boolean;
  framework?: Framework;
}

function blocksAsSent(request: AnalysedRequest): ReportedRequest["blocks"] {
  if (request.exchange.continuesId !== null) return [];
  return replayedBlocks(request).map(({ placed: { path }, verdict, reported }) => ({ path, verdict, reported }));
}

/** Lists the placed requests. Findings and cost cover the whole of the conversations that those belong to. */
export function buildReport(
  examination: Examination,
  { placements, problems, blocks, framework: chosen }: ReportOptions,
): Report {
  const firstPlaces = new Map(placements.toReversed().map((placement) => [placement.key, placement]));
  // A call with several records is listed under the nearest to the API of those that are placed.
  const keyOf = ({ exchange }: AnalysedRequest): string =>
    [exchange, ...exchange.others].map(({ logged }) => logged.key).find((key) => firstPlaces.has(key)) ?? exchange.logged.key;
  const byKey = new Map(examination.requests.map((request) => [keyOf(request), request]));
  const referenceTo = (request: AnalysedRequest): RequestReference => {
    const { file, index } = firstPlaces.get(keyOf(request)) ?? request.exchange.logged.place;
    return { file, index };
  };
  const conversations = examination.conversations.filter(({ requests }) =>
    requests.some((request) => firstPlaces.has(keyOf(request))),
  );
  const { formulas, ...cost } = examination.figuresOf(conversations);
  const { status, doubts } = healthOf(examination, { conversations });
  const summaries = conversations.map((own) => ({ id: own.id, status: statusOf(own, examination), turns: own.turns }));

  return examination.mask().answer<Report>({
    version: 1,
    status,
    doubts: doubts.map((doubt) => pick(doubt, "reason", "message")),
    target: examination.target,
    problems,
    requests: placements.flatMap(({ key, file, index }) => {
      const request = byKey.get(key);
      if (!request) return [];
      const { exchange, conversation, turn, judgement, effort, link } = request;
      const parent = link && { ...referenceTo(examination.requestOf(link.parent)), reason: link.reason, inferred: link.inferred };
      const { kind } = exchange;
      const fields = { file, index, conversation: conversation.id, kind, turn, model: judgement.model, effort, parent };
      return blocks ? { ...fields, blocks: blocksAsSent(request) } : fields;
    }),
    conversations: summaries,
    findings: describeFindings(examination, conversations).flatMap(
      ({ view: { conversationIndex, firstRequestIndex, title, framework: shown, lacks, ...view } }) => {
        const request = examination.requests[firstRequestIndex];
        if (!request) return [];
        const framework = chosen ?? shown ?? null;
        const recipes = framework ? recipesFor({ ...view, lacks }, framework) : [];
        return { ...view, conversation: request.conversation.id, firstRequest: referenceTo(request), framework, recipes };
      },
    ),
    cost,
    account: enforcementOf(examination),
    situations: situationsOf(conversations),
  });
}
