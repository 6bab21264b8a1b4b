import type { Location, Log, ReportingDescriptor, Result } from "sarif";
import { computeHash } from "@/lib/base/hash";
import { groupBy } from "@/lib/base/maps";
import manifest from "@/package.json";
import { toSafeLine } from "../../shared/terminal";
import { type AlertMarkup, describeAlert, type PullRequestAlert } from "./alert";
import { computeLineHash } from "./line-hash";
import type { Repository, RepositoryPlace } from "./repository";
import type { RunVerdict } from "./run-verdict";

/** Builds SARIF 2.1.0, with every property that GitHub's code scanning requires. */

const SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json";

/** In a message, `{0}` is a placeholder and `[text](1)` is a link. */
function escapeMessage(text: string): string {
  return toSafeLine(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&");
}

/** Code scanning shows a related location only if the message links to it. */
const MARKUP: AlertMarkup = {
  escape: escapeMessage,
  nameLead: ({ label, place }, index) => (place ? `[${escapeMessage(label)}](${index + 1})` : escapeMessage(label)),
};

function toLocation({ file, line }: RepositoryPlace): Location {
  const uri = file.split("/").map(encodeURIComponent).join("/");
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: line } } };
}

/** Returns a function that gives each alert its fingerprints. Code scanning would merge two alerts that share them. */
function createFingerprinter(repository: Repository): (alert: PullRequestAlert) => Result["partialFingerprints"] {
  const counts = new Map<string, number>();
  function count(key: string): number {
    const total = (counts.get(key) ?? 0) + 1;
    counts.set(key, total);
    return total;
  }
  return ({ rule, place, identity }) => {
    const own = `${computeHash(identity)}:${count(identity)}`;
    const text = repository.readFile(place);
    const lineHash = text === null ? null : computeLineHash(text, place.line);
    const isFirstOnLine = count(`${rule.id} ${place.file}:${place.line}`) === 1;
    return { primaryLocationLineHash: lineHash && isFirstOnLine ? lineHash : own, "prefixscopeEdit/v1": own };
  };
}

/** A rule's help is the fix for each of its kinds that the run found. */
function buildRule({ rule, level }: PullRequestAlert, alike: PullRequestAlert[]): ReportingDescriptor {
  const fixes = new Set(alike.flatMap(({ advice }) => advice ?? []));
  return {
    id: rule.id,
    name: rule.id,
    shortDescription: { text: escapeMessage(rule.title) },
    fullDescription: { text: escapeMessage(rule.description) },
    help: { text: [rule.description, ...fixes].map(escapeMessage).join("\n\n") },
    defaultConfiguration: { level },
  };
}

function buildResult(alert: PullRequestAlert): Result {
  const { rule, name, level, place, leads, isAllowed } = alert;
  const relatedLocations = leads.flatMap((lead, index) =>
    lead.place && lead.place !== place
      ? { id: index + 1, ...toLocation(lead.place), message: { text: escapeMessage(lead.reason) } }
      : [],
  );
  return {
    ruleId: rule.id,
    level,
    message: { text: describeAlert(alert, MARKUP).join("\n") },
    locations: [toLocation(place)],
    relatedLocations,
    suppressions: isAllowed ? [{ kind: "external", status: "accepted", justification: "Allowed by --allow." }] : [],
    properties: { name, guess: leads.find((lead) => lead.place === place)?.guess },
  };
}

export function buildSarif({ title, sentences, isComplete, alerts, notCovered }: RunVerdict, repository: Repository): Log {
  const rules = [...groupBy(alerts, ({ rule }) => rule.id).values()].flatMap((alike) =>
    alike[0] ? buildRule(alike[0], alike) : [],
  );
  const buildFingerprints = createFingerprinter(repository);
  const results = alerts.map((alert) => ({ ...buildResult(alert), partialFingerprints: buildFingerprints(alert) }));
  const message = { text: [`${title}.`, ...sentences, ...notCovered].map(escapeMessage).join("\n") };
  return {
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Prefixscope", version: manifest.version, semanticVersion: manifest.version, rules } },
        // Code scanning keeps its earlier alerts open after an unsuccessful run.
        invocations: [
          { executionSuccessful: isComplete, toolExecutionNotifications: [{ level: isComplete ? "note" : "error", message }] },
        ],
        results,
      },
    ],
  };
}
