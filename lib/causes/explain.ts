import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Change } from "@/lib/analysis/diff/change";
import { createTextReader } from "@/lib/analysis/diff/changed-text";
import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import { findChatRecord, toClientPath } from "@/lib/analysis/read/chat-paths";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { isMasked } from "@/lib/log/masks";
import type { Sender } from "@/lib/recipes/frameworks";
import type { Need } from "@/lib/recipes/manifest";
import type { LibraryAdvice } from "@/lib/recipes/quirks";
import { CAUSES, type Cause, isCheck } from "./causes";
import { identifyClient } from "./client";
import { canRecommend } from "./features";
import type { FixStep } from "./fix-steps";
import { fitToChat, rewordForChat, toChatSteps } from "./fixes/chat-shape";
import { fixChatGateway, fixGateway } from "./fixes/gateway";
import { adviseOnBetas, findLibraryEdit, takeWayRound } from "./fixes/library";
import { adviseLeavingOutFailing, adviseOnRescue, ROLLOUT } from "./fixes/rescue";
import { withdrawsText } from "./fixes/tell-instead";
import { findHiddenText, findLostSecrets, findRemovedSecrets, MAX_CHANGES } from "./kinds/secrets";
import { STAMP_KINDS } from "./kinds/text-kinds";
import type { Kind, OtherFixes, Remedy, Subject } from "./rule";
import { printComment, printSnippet } from "./snippet";

/** Applies a cause's rule to one occurrence: finds its kind, and produces its label and its fix. */

export type { OtherFixes };
export { adviseLeavingOutFailing, findRemovedSecrets, toChatSteps };

/** A `Remedy` with its cautions, and with every field present. */
export interface FullRemedy {
  advice: string;
  steps: FixStep[];
  betaHeaders: string[];
  /** How to ship the fix without breaking running conversations. Only for an edit to `system` or `tools`. */
  rollout: string | null;
}

/** What a cause's rule says about one occurrence. The costly parts are methods, and are computed only when called. */
export interface Explanation {
  /** The kind's id, or "" if no kind fits. */
  kind: string;
  /** What happened, with specifics that may come from the log. */
  label: string;
  /** What happened, with no text from the log. */
  plainLabel: string;
  /** The client removed text on purpose. */
  deliberate: boolean;
  /** The client made the edit to free context. */
  makesRoom: boolean;
  /** The edit made room by removing or summarising whole turns, which context editing cannot replace. */
  cutsTurns: boolean;
  /** The edit only regenerated a value: a date, a time, an id or a counter. */
  isStamp: boolean;
  /** The secrets that the edit removed, and the text that it redacted. */
  findHiddenText(): string[];
  /** Whether the edit removed text and put nothing in its place. */
  withdrawsText(): boolean;
  effect(): string | undefined;
  /** A sentence that names the client's library, if that is known to make this edit by itself. */
  blameLibrary(): string | undefined;
  fix(): FullRemedy | undefined;
  /** The fix to show in place of `fix` if a gateway caused the occurrence. */
  gatewayFix(): FullRemedy;
  /** The framework and language of the code that sent the request. */
  findSender(): Sender;
  /** Prints a fix's steps in the client's language and shapes. */
  printSnippet(steps: FixStep[]): string | null;
  printComment(text: string): string;
  /** How to unstick a conversation that keeps getting a 400. */
  rescue(repairable: boolean): string;
}

const SNIPPET_INCOMPLETE = "The log hides part of this text, so copy the full text from your code.";

const MAY_RESEND_SECRET =
  "The removed text holds what looks like a secret. If that is why it was removed, keep it out and remove all thinking after that point.";

function completeRemedy({ advice, steps = [], betaHeaders = [] }: Remedy, { exchange, changes, readText }: Subject): FullRemedy {
  const resendsSecret =
    steps.some((step) => step.do === "resend") &&
    changes.slice(0, MAX_CHANGES).some((change) => findLostSecrets(readText(change)).length > 0);
  const { dialect } = identifyClient(exchange);
  const snippet = printSnippet(steps, dialect);
  const rollout = dialect.isChat ? rewordForChat(ROLLOUT) : ROLLOUT;
  const quotesMaskedText =
    snippet !== null && changes.some(({ after }) => after.some(({ read }) => isMasked(JSON.stringify(read()))));
  const onlyMovesMarkers = steps.length > 0 && steps.every((step) => step.do === "mark" || step.do === "unmark");
  return {
    advice: [advice, resendsSecret && MAY_RESEND_SECRET, quotesMaskedText && SNIPPET_INCOMPLETE].filter(Boolean).join(" "),
    steps,
    betaHeaders,
    rollout: changes.some(({ part }) => part !== "messages") && !onlyMovesMarkers ? rollout : null,
  };
}

/** The features that recipes may need and this request cannot use. Undefined in the usual case that there are none. */
export function findMissingNeeds(request: AnalysedRequest, otherFixes: OtherFixes): Need[] | undefined {
  const { quirks } = identifyClient(request.exchange);
  const available: Record<Need, boolean> = {
    // The recipes of a library that loses system-role messages take its way round, so only the model can still lack them.
    systemMessages: quirks.losesSystemMessages ? request.askedRules.systemMessages : canRecommend("systemMessages", request),
    turnScoped: canRecommend("turnScoped", request),
    toolChanges: canRecommend("toolChanges", request),
    inlineTools: canRecommend("inlineTools", request),
    onDemandCompaction: canRecommend("onDemandCompaction", request) && !otherFixes.clearsOnServer,
    thresholdCompaction: canRecommend("thresholdCompaction", request),
  };
  const missing = (Object.keys(available) as Need[]).filter((need) => !available[need]);
  return missing.length > 0 ? missing : undefined;
}

type SubjectInput = Pick<Subject, "request" | "changes"> & Partial<Pick<Subject, "between" | "detail" | "details" | "beside">>;

const NO_OTHER_FIXES: OtherFixes = { clearsOnServer: false, compactsOnServer: false, asksForSummaries: false };

export function createSubject({
  request,
  changes,
  between = null,
  detail = null,
  details = [],
  beside = NO_OTHER_FIXES,
}: SubjectInput): Subject & { change: Change | undefined } {
  return {
    request,
    exchange: request.exchange,
    rules: request.judgement.rules,
    changes,
    change: changes[0],
    between,
    detail,
    details,
    beside,
    readText: createTextReader(),
  };
}

export const findKind = (cause: Cause, subject: Subject): Kind<Subject> | undefined =>
  CAUSES[cause].kinds?.find(({ is }) => is(subject));

/**
 * Lists an occurrence's kind, and the kind of each change that it does not account for. Some kinds look only at an edit's first
 * change, and none reads more than `MAX_CHANGES`.
 */
export function listKindsAmongChanges(cause: Cause, input: SubjectInput): string[] {
  const subject = createSubject(input);
  const kind = findKind(cause, subject);
  const first = subject.change;
  if (!kind || !first) return [kind?.id ?? ""];
  const withChanges = (changes: Change[]): Subject => createSubject({ ...input, changes });
  const isCovered = (change: Change): boolean =>
    kind.covers?.(change, subject) ?? (change === first || kind.is(withChanges([change, first])));
  const others = subject.changes.filter((change) => !isCovered(change));
  return [kind.id, ...others.map((change) => findKind(cause, withChanges([change]))?.id ?? "")];
}

/** A label that tells of a move names its two places, as the stored request has them. */
function showClientPaths(label: string, { exchange, changes: [change] }: Subject): string {
  if (!change?.move) return label;
  const { from, to } = change.move;
  return label.replace(
    `from ${from} to ${to}`,
    () => `from ${toClientPath(exchange, from, true)} to ${toClientPath(exchange, to)}`,
  );
}

export function explain(cause: Cause, input: SubjectInput): Explanation {
  const subject = createSubject(input);
  const rule = CAUSES[cause];
  const kind = findKind(cause, subject);
  const plainLabel = kind?.label ?? rule.title;
  const fix = kind?.fix ?? rule.fix;
  const effect = kind?.effect ?? rule.effect;
  const chat = findChatRecord(subject.exchange);
  function findOwnEdit(): LibraryAdvice | undefined {
    // The way round a library resends what was changed, which must not happen to text that was removed on purpose.
    if (kind?.deliberate) return undefined;
    return findLibraryEdit({ cause, kind: kind?.id ?? "", neededBeta: rule.neededBeta?.(subject.detail) }, subject);
  }
  return {
    kind: kind?.id ?? "",
    label: showClientPaths((kind ?? rule).say?.(subject) ?? plainLabel, subject),
    plainLabel,
    deliberate: kind?.deliberate === true,
    makesRoom: kind?.makesRoom !== undefined,
    cutsTurns: kind?.makesRoom === "cuts_turns",
    isStamp: STAMP_KINDS.includes(kind?.id ?? ""),
    findHiddenText: () => findHiddenText(subject.changes, subject.readText),
    withdrawsText: () => withdrawsText(subject.changes),
    effect: () => (typeof effect === "function" ? effect(subject) : effect),
    blameLibrary: () => findOwnEdit()?.blame,
    fix() {
      if (!fix) return undefined;
      const written = typeof fix === "function" ? fix(subject) : fix;
      const general = chat ? fitToChat(written) : written;
      const libraryEdit = findOwnEdit();
      const remedy = libraryEdit ? takeWayRound(general, libraryEdit, subject) : general;
      return completeRemedy(adviseOnBetas(remedy, subject), subject);
    },
    gatewayFix() {
      const movesSystemMessage = cause === "system_changed" && Boolean(chat && getTraits(chat.history).systemMessage);
      if (chat) return completeRemedy(fixChatGateway(movesSystemMessage), subject);
      const gatewayChanges = diffGateway(subject.exchange)?.changes ?? [];
      return completeRemedy(fixGateway(isCheck(cause) ? "setting" : "content", gatewayChanges), subject);
    },
    findSender: () => identifyClient(subject.exchange),
    printSnippet: (steps) => printSnippet(steps, identifyClient(subject.exchange).dialect),
    printComment: (text) => printComment(text, identifyClient(subject.exchange).dialect),
    rescue: (repairable) => rule.rescue?.(repairable) ?? adviseOnRescue(subject, repairable),
  };
}
