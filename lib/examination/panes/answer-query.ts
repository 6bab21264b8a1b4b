import {
  compareBlock,
  compareEdit,
  compareRequests,
  type Examination,
  editsOf,
  planFix,
  repairRequest,
  type SecretMask,
} from "@/lib/engine";
import type { RepairedRequest } from "@/lib/protocol/results";
import type { PaneQuery, SessionAnswers } from "@/lib/protocol/session-detail";
import { rawRequest } from "@/lib/examination/panes/raw-request";
import { requestDetail } from "@/lib/examination/panes/request-detail";
import { transcriptOf } from "@/lib/examination/panes/transcript";

const MASKED_BODY =
  "Do not send this copy: its secrets are masked, which is an edit. Get the exact body from the session itself, or from `prefixscope repair`.";

/** A body without a secret stays exact, byte for byte. */
function maskRepair(repaired: RepairedRequest, mask: SecretMask): RepairedRequest {
  const body = JSON.parse(repaired.body);
  const masked = JSON.stringify(mask.content(body));
  return masked === JSON.stringify(body)
    ? repaired
    : { ...repaired, body: masked, cautions: [MASKED_BODY, ...repaired.cautions] };
}

function answer(examination: Examination, query: PaneQuery): SessionAnswers[PaneQuery["kind"]] | undefined {
  const { requests, content, timeline } = examination;
  if (query.kind === "edit") {
    const edit = editsOf(examination)[query.editIndex];
    return edit && { ...compareEdit(edit, examination), fix: planFix(edit, examination) };
  }
  if (query.kind === "compare") {
    const [from, to] = [requests[query.fromIndex], requests[query.toIndex]];
    return from && to && compareRequests(from, to, examination);
  }
  const request = requests[query.requestIndex];
  if (!request) return undefined;
  switch (query.kind) {
    case "request":
      return requestDetail(request, examination, query.reportedOnly);
    case "block": {
      const track = timeline.tracks[query.blockIndex];
      return track && compareBlock(track, request, examination);
    }
    case "transcript":
      return transcriptOf(request, query.offset, query.limit, examination);
    case "raw":
      return rawRequest(request.exchange.logged, examination);
    case "repair":
      return maskRepair(repairRequest(request, content), examination.mask());
  }
}

/** With secrets masked. Null where an index lies outside the session. */
export function answerQuery<Query extends PaneQuery>(
  examination: Examination,
  query: Query,
): SessionAnswers[Query["kind"]] | null {
  return examination.mask().answer(answer(examination, query) ?? null) as SessionAnswers[Query["kind"]] | null;
}
