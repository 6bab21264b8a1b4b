import { STATUS_LABELS, type Status } from "@/lib/base/vocabulary";
import { describeCommandFailure } from "../../shared/command-failure";
import type { CommandExit } from "../../shared/run-command";
import { applyGate } from "../gate";
import { describeExtent } from "../text-report";
import type { PullRequestAlert } from "./alert";
import { type AlertContext, buildFindingAlerts } from "./finding-alerts";

/**
 * What a pull request is told about a whole run.
 *
 * On GitHub, no alerts means "all is well", and closes those of the last run. But a run in which the agent crashed has no findings
 * either, and nor has a log that sent no thinking back.
 *
 * The invariant: only a run that passed with a healthy log is without alerts, and a run that failed has an alert of level `error`.
 */

/** How a command ended, beyond what its log shows. It holds no log text, which the printed reasons for a failure can quote. */
export interface RunOutcome {
  name: "check" | "test" | "record";
  passed: boolean;
  /** The command after `--`, if there is one. */
  agent?: { command: string[]; exit: CommandExit | null };
  /** What the run did not go through or did not see, so that a pass says nothing about it. */
  notCovered: string[];
}

export interface RunVerdict {
  /** As in "Prefixscope test: failed". */
  title: string;
  /** The log's status and size, and then why the run passed or failed. */
  sentences: string[];
  /** False if the run failed for something other than a finding. It may then have ended before an edit could show. */
  isComplete: boolean;
  /** Errors first. */
  alerts: PullRequestAlert[];
  notCovered: string[];
}

const RULES = {
  doubt: {
    id: "doubt",
    title: "The log cannot rule out a break",
    description: "Something in the log is not accounted for, such as a missing call, and could hide an edit.",
  },
  untested: {
    id: "untested",
    title: "Nothing was tested",
    description: "The API checks a thinking block only when a request sends it back, and no request did.",
  },
  runFailed: {
    id: "run_failed",
    title: "The run failed",
    description: "Prefixscope failed for something other than a finding, so the lack of findings proves nothing.",
  },
};

const UNTESTED = "No request sent a thinking block back, so this run is no all-clear.";
const UNTESTED_ADVICE = "Have the agent take a second turn in the same conversation, with thinking turned on.";
const SEE_OUTPUT = "The command's output has the details.";
const LEVELS: PullRequestAlert["level"][] = ["error", "warning", "note"];

type RunAlertFields = Pick<PullRequestAlert, "rule" | "name" | "level" | "message" | "place"> & { advice?: string };

function buildRunAlert({ advice, ...fields }: RunAlertFields): PullRequestAlert {
  return { ...fields, advice: advice ?? null, identity: fields.name, isAllowed: false, remarks: [], changes: [], leads: [] };
}

function buildHealthAlerts({ survey, gate, repository, runPlace }: AlertContext): PullRequestAlert[] {
  const { status, doubts } = survey.mask.answer(survey.assessHealth({ excuseAllowed: true }));
  const chooseLevel = (failing: Status): PullRequestAlert["level"] => (gate.require && status === failing ? "error" : "warning");
  const alerts = doubts.map(({ reason, message, place }) =>
    buildRunAlert({
      rule: RULES.doubt,
      name: `doubt:${reason}`,
      level: chooseLevel("unknown"),
      message,
      place: (place && repository.placeCommitted(place.file, place.line ?? 1)) ?? runPlace,
    }),
  );
  if (status !== "untested") return alerts;
  const untested = { rule: RULES.untested, name: RULES.untested.id, message: UNTESTED, advice: UNTESTED_ADVICE };
  return [...alerts, buildRunAlert({ ...untested, level: chooseLevel("untested"), place: runPlace })];
}

function explainFailure({ agent }: RunOutcome, logFailures: string[]): string[] {
  const known = [...logFailures, ...describeCommandFailure(agent?.exit ?? null)];
  return [...(known.length > 0 ? known : ["Failed, though no finding fails the log."]), SEE_OUTPUT];
}

export function judgeRun(outcome: RunOutcome, context: AlertContext): RunVerdict {
  const { survey, runPlace } = context;
  const { passed } = outcome;
  const gate = applyGate(survey, context.gate);
  const isEmpty = survey.tally.requests === 0;
  const gateFailures = gate.passed ? [] : [gate.sentence];
  const logFailures = isEmpty ? ["Failed: there was no request to check."] : gateFailures;
  const reasons = passed ? [gate.sentence] : explainFailure(outcome, logFailures);

  const findingAlerts = buildFindingAlerts(context);
  const isComplete = passed || findingAlerts.some(({ level }) => level === "error");
  const alerts = [...findingAlerts, ...buildHealthAlerts(context).filter(({ rule }) => !isEmpty || rule !== RULES.untested)];
  if (!isComplete) {
    const rule = RULES.runFailed;
    alerts.push(buildRunAlert({ rule, name: rule.id, level: "error", message: reasons.join(" "), place: runPlace }));
  }

  const passWords = gate.status === "healthy" ? "passed" : "no all-clear";
  return {
    title: `Prefixscope ${outcome.name}: ${passed ? passWords : "failed"}`,
    sentences: isEmpty ? reasons : [`${STATUS_LABELS[survey.report.status]}: ${describeExtent(survey)}.`, ...reasons],
    isComplete,
    alerts: alerts.sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level)),
    notCovered: isEmpty ? [] : [...outcome.notCovered, ...survey.report.cannotProve],
  };
}
