import {
  type BlockTrack,
  CAUSE_NAMES,
  CAUSES,
  type Conversation,
  describeFindings,
  type Examination,
  editsOf,
  explainNoRepair,
  healthOf,
  sessionTitle,
  situationsOf,
  statusOf,
  stuckRequest,
  titleOf,
} from "@/lib/engine";
import { targetsIn } from "@/lib/model/models";
import type { BlockRow, ConversationView, SessionView } from "@/lib/protocol/session-view";
import { type Anchors, columnsOf } from "@/lib/examination/facts/timeline";
import { enforcementOf, isSimulated } from "./enforcement";
import { harmHeadline, quietHeadline } from "./headline";

function conversationView(conversation: Conversation, examination: Examination): ConversationView {
  return {
    title: titleOf(conversation, examination.mask()),
    status: statusOf(conversation, examination),
    turns: conversation.turns,
    requests: conversation.requests.length,
    // A prediction leaves nothing to repair.
    repairRequestIndex: examination.target === null ? stuckRequest(conversation)?.index : undefined,
    whyNoRepair: examination.target === null ? explainNoRepair(conversation) : undefined,
  };
}

function blockRow(track: BlockTrack, editIndexes: Map<unknown, number>, { requestOf }: Examination): BlockRow {
  const { block, conversation, runs } = track;
  const { producer, inferred } = block.reply;
  const harms = conversation.findings.harmsOf(block).flatMap((edit) => editIndexes.get(edit) ?? []);
  return {
    conversationIndex: conversation.index,
    producerIndex: producer ? requestOf(producer).index : undefined,
    inferred: (producer && inferred) || undefined,
    redacted: block.origin.thinking.redacted || undefined,
    runs,
    editIndexes: harms.length > 0 ? harms : undefined,
  };
}

export function buildView(examination: Examination, cannotProve: string[], anchors: Anchors = new Map()): SessionView {
  const described = describeFindings(examination);
  const findings = described.map(({ view }) => view);
  const findingIndexes = new Map(described.map(({ finding }, index) => [finding, index]));
  const edits = editsOf(examination);
  const editIndexes = new Map(edits.map((edit, index) => [edit, index]));
  const conversations = examination.conversations.map((conversation) => conversationView(conversation, examination));
  const { status, doubts } = healthOf(examination);
  const synthetic = isSimulated(examination) || undefined;
  return examination.mask().answer({
    synthetic,
    title: sessionTitle(examination.conversations, examination.mask()),
    status,
    doubts,
    headline:
      harmHeadline(
        { findings, conversations, cost: examination.figures, target: examination.target, synthetic },
        { titled: true },
      ) ?? quietHeadline(examination, status),
    target: examination.target,
    conversations,
    requests: columnsOf(examination, anchors),
    blocks: examination.timeline.tracks.map((track) => blockRow(track, editIndexes, examination)),
    edits: edits.map(({ exchange, finding, part, path, harmful }) => ({
      requestIndex: examination.requestOf(exchange).index,
      findingIndex: findingIndexes.get(finding) ?? 0,
      part: part ?? "messages",
      path: path ?? part ?? "messages",
      harmless: harmful ? undefined : true,
    })),
    findings,
    cost: examination.figures,
    agreement: examination.timeline.agreement,
    account: enforcementOf(examination),
    situations: situationsOf(examination.conversations),
    checks: CAUSE_NAMES.flatMap((cause) => (CAUSES[cause].severity === "lint" ? { cause, title: CAUSES[cause].title } : [])),
    targets: targetsIn(examination.models),
    cannotProve,
  });
}
