import type { RepairedRequest } from "@/lib/protocol/results";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import { repairRequest } from "@/lib/repair/repair-request";
import { compareBlock, compareEdit, compareRequests } from "../diffs/request-diffs";
import { type Examination, type FullExamination, revealStages } from "../examination";
import { listEdits } from "../facts/timeline";
import { planFix } from "../findings/fix-plan";
import type { SecretMask } from "../secrets/secret-mask";
import { buildRawRequest } from "./raw-request";
import { buildRequestDetail } from "./request-detail";
import { buildTranscriptPage } from "./transcript";

const MASKED_BODY_CAUTION =
  "Do not send this copy: its secrets are masked, which is an edit. Get the exact body from the session itself, or from `prefixscope repair`.";

/** Masks the secrets in a repaired body. A body without a secret stays exact, byte for byte. */
function maskRepair(repaired: RepairedRequest, mask: SecretMask): RepairedRequest {
  const body = JSON.parse(repaired.body);
  const masked = JSON.stringify(mask.content(body));
  if (masked === JSON.stringify(body)) return repaired;
  return { ...repaired, body: masked, cautions: [MASKED_BODY_CAUTION, ...repaired.cautions] };
}

function buildAnswer(examination: FullExamination, query: PaneQuery): SessionAnswers[PaneQuery["kind"]] | undefined {
  const { requests, content, timeline } = examination;
  if (query.kind === "edit") {
    const edit = listEdits(examination)[query.editIndex];
    return edit && { ...compareEdit(edit, examination), fix: planFix(edit, examination) };
  }
  if (query.kind === "compare") {
    const from = requests[query.fromIndex];
    const to = requests[query.toIndex];
    return from && to && compareRequests(from, to, examination);
  }
  const request = requests[query.requestIndex];
  if (!request) return undefined;
  switch (query.kind) {
    case "request":
      return buildRequestDetail(request, examination, query.reportedOnly);
    case "block": {
      const track = timeline.tracks[query.blockIndex];
      return track && compareBlock(track, request, examination);
    }
    case "transcript":
      return buildTranscriptPage(request, query.offset, query.limit, examination);
    case "raw":
      return buildRawRequest(request.exchange.logged, examination);
    case "repair":
      return maskRepair(repairRequest(request, content), examination.mask());
  }
}

/** Answers a query from one of the session screen's panes, with secrets masked. Returns null if an index is out of range. */
export function answerQuery<Query extends PaneQuery>(
  examination: Examination,
  query: Query,
): SessionAnswers[Query["kind"]] | null {
  const answer = buildAnswer(revealStages(examination), query) ?? null;
  return examination.mask().answer(answer) as SessionAnswers[Query["kind"]] | null;
}
