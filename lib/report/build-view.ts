import {
  type Anchors,
  assessHealth,
  buildBlockRows,
  buildEditMarks,
  buildRequestColumns,
  type ConversationFacts,
  describeConversationEnd,
  describeFindings,
  type Examination,
  findAccountSigns,
  getAgreement,
  isSyntheticLog,
  LINT_CHECKS,
  listConversations,
  listSituations,
  makeConversationTitle,
  makeSessionTitle,
  tallyLog,
} from "@/lib/engine";
import { listTargetModels } from "@/lib/model/models";
import type { ConversationView, SessionView } from "@/lib/protocol/session-view";
import { explainAccount } from "./enforcement";
import { writeHarmHeadline, writeHarmlessHeadline } from "./headline";

function buildConversationView(
  { index, status, turns, requests }: ConversationFacts,
  examination: Examination,
): ConversationView {
  // With a target, failures are only predicted, so there is no stuck request to repair.
  const end = examination.target === null ? describeConversationEnd(examination, index) : undefined;
  return {
    title: makeConversationTitle(examination, index),
    status,
    turns,
    requests,
    repairRequestIndex: end?.isRepairable ? end.lastRequestIndex : undefined,
    whyNoRepair: end?.whyNoRepair,
  };
}

/** Builds all that the session screen shows before a pane is opened. `cannotProve` lists the limits of the log's format. */
export function buildView(examination: Examination, cannotProve: string[], anchors?: Anchors): SessionView {
  const { target, figures: cost } = examination;
  const described = describeFindings(examination);
  const findings = described.map(({ view }) => view);
  const conversations = listConversations(examination).map((conversation) => buildConversationView(conversation, examination));
  const { status, doubts } = assessHealth(examination);
  const tally = tallyLog(examination);
  const synthetic = isSyntheticLog(tally) || undefined;
  const harmHeadline = writeHarmHeadline({ findings, conversations, cost, target, synthetic }, { quoteTitles: true });
  return examination.mask().answer({
    synthetic,
    title: makeSessionTitle(examination),
    status,
    doubts,
    headline: harmHeadline ?? writeHarmlessHeadline(tally, { status, target, findings, cost }),
    target,
    conversations,
    requests: buildRequestColumns(examination, anchors),
    blocks: buildBlockRows(examination),
    edits: buildEditMarks(examination, described),
    findings,
    cost,
    agreement: getAgreement(examination),
    account: explainAccount(findAccountSigns(examination), isSyntheticLog(tally)),
    situations: listSituations(examination),
    checks: LINT_CHECKS,
    targets: listTargetModels(examination.models),
    cannotProve,
  });
}
