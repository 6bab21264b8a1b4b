import { type ChangedText, changedText } from "@/lib/analysis/diff/changed-text";
import { CAUSES, type Cause } from "./causes";
import { usualRescue } from "./fixes";
import type { Remedy, Subject } from "./rule";

/** What a cause's file says of one occurrence. */
export interface Explanation {
  /** Empty where no kind fits. It holds no text from the log, nor does `plainLabel`. */
  kind: string;
  plainLabel: string;
  label: string;
  effect(): string | undefined;
  fix(): Remedy | undefined;
  rescue(): string | null;
}

type Occurring = Pick<Subject, "request" | "changes"> & Partial<Pick<Subject, "between" | "detail" | "details">>;

export function explain(cause: Cause, { request, changes, between = null, detail = null, details = [] }: Occurring): Explanation {
  const { exchange, judgement } = request;
  const [change] = changes;
  let text: ChangedText | undefined;
  const texts = (): ChangedText => (text ??= changedText(change));
  const subject = { request, exchange, rules: judgement.rules, changes, change, between, detail, details, texts };
  const rule = CAUSES[cause];
  const kind = rule.kinds?.find(({ is }) => is(subject));
  const [plainLabel, fix] = [kind?.label ?? rule.title, kind?.fix ?? rule.fix ?? undefined];
  return {
    kind: kind?.id ?? "",
    plainLabel,
    label: (kind ?? rule).say?.(subject) ?? plainLabel,
    effect: () => (typeof rule.effect === "function" ? rule.effect(subject) : rule.effect),
    fix: () => (typeof fix === "function" ? fix(subject) : fix),
    rescue: () => rule.rescue ?? usualRescue(subject),
  };
}
