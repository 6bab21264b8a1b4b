import type { Examination } from "@/lib/engine";
import type { FindingView } from "@/lib/engine/types";
import { sumOf } from "@/lib/model/maps";
import { isHarmful, type Status } from "@/lib/model/vocabulary";
import { counted, dollars, whole } from "@/lib/model/words";

/** An estimate gets three significant digits, so that it does not read as a measurement. */
export function about(tokens: number): string {
  return whole(Number(tokens.toPrecision(3)));
}

function costSentence({ figures }: Examination, harmful: FindingView[]): string | null {
  const { extraOutputTokens: paid, extraOutputTokensIfEnforced: atRisk } = figures;
  const rewritten = sumOf(harmful, (finding) => finding.rewrittenTokens);
  const rewriteUsd = sumOf(harmful, (finding) => finding.rewriteUsd ?? 0);
  const parts = [
    paid > 0 && `about ${about(paid)} extra output tokens (estimate)`,
    atRisk > 0 && `at least ${about(atRisk)} ${paid > 0 ? "more" : "extra output tokens"} if the check were enforced (estimate)`,
    rewritten > 0 && `${whole(rewritten)} tokens of cache rewrites${rewriteUsd > 0 ? ` (${dollars(rewriteUsd)}, measured)` : ""}`,
  ].filter((part) => part !== false);
  if (parts.length > 0) return `Cost: ${new Intl.ListFormat("en-GB").format(parts)}.`;
  return figures.turnsWithoutUsage > 0 ? "The log lacks token counts, so the cost is unknown." : null;
}

function whyUnknown({ conversations, findingsOf }: Examination): string {
  return conversations.some((own) => findingsOf(own).some(({ cause }) => cause === "signature_unusable"))
    ? "Signatures in it are repeated or empty, so they prove nothing. No edit that harms a block shows."
    : "The requests that produced them are missing, or the logger masked what must be compared. No edit shows in the rest.";
}

/** For a log with no harmful finding. A 400 for any other reason is still said. */
export function quietHeadline(examination: Examination, status: Status): string[] {
  const refused = examination.requests.filter(({ exchange }) => exchange.refused).length;
  const aside = refused > 0 ? [`${counted(refused, "request")} got a 400 for another reason.`] : [];
  return [...whatHeld(examination, status), ...aside];
}

function whatHeld(examination: Examination, status: Status): string[] {
  const { timeline, requests, target } = examination;
  const replayed = timeline.tracks.filter(({ runs }) => runs.length > 0);
  if (status === "untested" && target && timeline.tracks.length === 0 && requests.some(({ link }) => link)) {
    return [
      "The logged model did not think. No edit here would break the target's thinking.",
      "This log cannot show that the client sends thinking back: log a run on a model that thinks.",
    ];
  }
  if (status === "untested") {
    return [
      "No request replayed a thinking block, so the prefix check was never put to the test.",
      "Log a conversation of two or more turns that sends its thinking blocks back.",
    ];
  }
  if (status === "unknown") {
    const unknown = replayed.filter(({ runs }) => runs.some(({ verdict }) => verdict === "unknown")).length;
    if (unknown === 0 && requests.some(({ mayBeRefused }) => mayBeRefused))
      return ["No thinking block fails, but a check expects a 400 for a request whose response is not logged."];
    if (unknown === 0)
      return ["Part of what the API saw or reported is not in this log, so it cannot show that all thinking held."];
    return [
      `This log cannot show whether ${unknown < replayed.length ? `${whole(unknown)} of ` : ""}its ${counted(replayed.length, "replayed thinking block")} held.`,
      whyUnknown(examination),
    ];
  }
  const held =
    replayed.length === 1 ? "The one replayed thinking block" : `All ${counted(replayed.length, "replayed thinking block")}`;
  const confirmed =
    timeline.agreement.agreed > 0
      ? "The API's reports agree."
      : "That is predicted from the log: the API's answers neither confirm nor deny it.";
  return [`${held} held over ${counted(requests.length, "request")}.`, confirmed];
}

/** What broke, what was lost and what it cost. */
export function headlineOf(examination: Examination, status: Status, findings: FindingView[]): string[] {
  const harmful = findings.filter(isHarmful);
  const [worst, ...others] = harmful;
  if (!worst) return quietHeadline(examination, status);
  const elsewhere = others.filter(({ cause }) => cause === worst.cause).length;
  const causes = new Set(harmful.map(({ cause }) => cause)).size - 1;
  const opening = [
    worst.message,
    elsewhere > 0 && `The same cause shows in ${counted(elsewhere, "other conversation")}.`,
    causes > 0 && `There ${causes === 1 ? "is" : "are"} ${counted(causes, "more cause")}.`,
  ];
  return [opening.filter(Boolean).join(" "), costSentence(examination, harmful)].filter((sentence) => sentence !== null);
}
