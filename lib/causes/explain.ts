import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Change } from "@/lib/analysis/diff/change";
import { textReader } from "@/lib/analysis/diff/changed-text";
import { gatewayDiff } from "@/lib/analysis/diff/gateway-diff";
import { isMasked } from "@/lib/log/masks";
import type { Need } from "@/lib/recipes/frameworks";
import { CAUSES, type Cause } from "./causes";
import { offers } from "./features";
import { type FixStep, snippetOf } from "./fix-steps";
import { gatewayFix } from "./fixes/gateway";
import { leaveOutFailing, ROLLOUT, usualRescue } from "./fixes/rescue";
import { withdrawsText } from "./fixes/tell-instead";
import { findHiddenText, findLostSecrets, findRemovedSecrets, MAX_CHANGES } from "./kinds/secrets";
import { STAMP_KINDS } from "./kinds/text-kinds";
import type { Kind, OtherFixes, Remedy, Subject } from "./rule";

export type { OtherFixes };
export { findRemovedSecrets, leaveOutFailing, snippetOf };

export interface PrintedRemedy {
  advice: string;
  steps: FixStep[];
  snippet: string | null;
  betaHeaders: string[];
  rollout: string | null;
}

/** What a cause's file says of one occurrence. */
export interface Explanation {
  /** Empty where no kind fits. It holds no text from the log, nor does `plainLabel`. */
  kind: string;
  plainLabel: string;
  deliberate: boolean;
  makesRoom: boolean;
  /** The edit made room by removing or summarising whole turns, which context editing cannot replace. */
  cutsTurns: boolean;
  /** The edit renders a value such as a date anew. */
  isStamp: boolean;
  label: string;
  /** The secrets that the edit took out, and the text that it redacted. */
  findHiddenText(): string[];
  /** Whether the edit took text out and put nothing in its place. */
  withdrawsText(): boolean;
  effect(): string | undefined;
  fix(): PrintedRemedy | undefined;
  /** For an occurrence that is a gateway's doing. */
  gatewayFix(): PrintedRemedy;
  rescue(repairable: boolean): string;
}

const INCOMPLETE = "The log hides part of this, so take the whole of it from your code.";

const SECRET_SEEN =
  "What was taken out holds what looks like a secret. If it was taken out for that reason, the removal stays and all thinking after it must go.";

function printed({ advice, steps = [], betaHeaders = [] }: Remedy, { changes, textOf }: Subject): PrintedRemedy {
  const resendsSecret =
    steps.some((step) => step.do === "resend") &&
    changes.slice(0, MAX_CHANGES).some((change) => findLostSecrets(textOf(change)).length > 0);
  const snippet = snippetOf(steps);
  const hidden = snippet !== null && changes.some(({ after }) => after.some(({ read }) => isMasked(JSON.stringify(read()))));
  const rollout = changes.some(({ part }) => part !== "messages") ? ROLLOUT : null;
  return {
    advice: [advice, resendsSecret && SECRET_SEEN, hidden && INCOMPLETE].filter(Boolean).join(" "),
    steps,
    snippet,
    betaHeaders,
    rollout,
  };
}

/** Undefined where it lacks nothing, as most do. */
export function lackedBy(request: AnalysedRequest, beside: OtherFixes): Need[] | undefined {
  const has: Record<Need, boolean> = {
    systemMessages: offers("systemMessages", request),
    inlineTools: offers("inlineTools", request),
    onDemandCompaction: offers("onDemandCompaction", request) && !beside.clearsOnServer,
    thresholdCompaction: offers("thresholdCompaction", request),
  };
  const lacked = (Object.keys(has) as Need[]).filter((need) => !has[need]);
  return lacked.length > 0 ? lacked : undefined;
}

type Occurring = Pick<Subject, "request" | "changes"> & Partial<Pick<Subject, "between" | "detail" | "details" | "beside">>;

const ALONE: OtherFixes = { clearsOnServer: false, compactsOnServer: false, asksForSummaries: false };

export function subjectOf({
  request,
  changes,
  between = null,
  detail = null,
  details = [],
  beside = ALONE,
}: Occurring): Subject & { change: Change | undefined } {
  const { exchange, judgement } = request;
  return {
    request,
    exchange,
    rules: judgement.rules,
    changes,
    change: changes[0],
    between,
    detail,
    details,
    beside,
    textOf: textReader(),
  };
}

export const findKind = (cause: Cause, subject: Subject): Kind<Subject> | undefined =>
  CAUSES[cause].kinds?.find(({ is }) => is(subject));

export function explain(cause: Cause, occurring: Occurring): Explanation {
  const subject = subjectOf(occurring);
  const { exchange } = subject;
  const rule = CAUSES[cause];
  const kind = findKind(cause, subject);
  const [plainLabel, fix, effect] = [kind?.label ?? rule.title, kind?.fix ?? rule.fix, kind?.effect ?? rule.effect];
  return {
    kind: kind?.id ?? "",
    deliberate: kind?.deliberate === true,
    makesRoom: kind?.makesRoom !== undefined,
    cutsTurns: kind?.makesRoom === "cuts_turns",
    isStamp: STAMP_KINDS.includes(kind?.id ?? ""),
    findHiddenText: () => findHiddenText(subject.changes, subject.textOf),
    withdrawsText: () => withdrawsText(subject.changes),
    plainLabel,
    label: (kind ?? rule).say?.(subject) ?? plainLabel,
    effect: () => (typeof effect === "function" ? effect(subject) : effect),
    fix: () => (fix ? printed(typeof fix === "function" ? fix(subject) : fix, subject) : undefined),
    gatewayFix: () => printed(gatewayFix(!("detect" in rule || "follow" in rule), gatewayDiff(exchange)?.changes ?? []), subject),
    rescue: (repairable) => rule.rescue?.(repairable) ?? usualRescue(subject, repairable),
  };
}
