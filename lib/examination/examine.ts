import { Analyser } from "@/lib/analysis/analyser";
import type { Analysis, AnalysisOptions, Conversation } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import { getOrCreate } from "@/lib/base/maps";
import { type Cause, Checks } from "@/lib/causes/causes";
import { createNaming } from "@/lib/causes/naming";
import type { CacheFault } from "@/lib/cost/cache/faults";
import { type Charges, NO_CHARGES } from "@/lib/cost/figures";
import type { Log } from "@/lib/log/log";
import { traceBlocks } from "./block-tracks";
import { type Examination, type FullExamination, revealStages, STAGES } from "./examination";
import { Authors } from "./findings/authors";
import { toCacheFinding } from "./findings/cache-findings";
import { PlacedGaps } from "./health/placed-gaps";
import type { CacheContext } from "./pricing/cache-context";
import { type Metered, meterConversation } from "./pricing/metering";
import { createRequestPricer, priceConversationsOf } from "./pricing/price-analysis";
import { createMask, findLogSecrets } from "./secrets/log-secrets";
import type { SecretMask } from "./secrets/secret-mask";

/**
 * Runs the whole engine on a log. The command line, the library and the server must agree about every log, so all start here:
 *
 *     1. `Analyser` reads and links the requests, judges each replayed thinking block, and blames failures on edits.
 *     2. `Checks` looks for the other causes, such as a setting that the model refuses.
 *     3. `buildExamination` adds the costs with the faults of the prompt cache, each block's row on the timeline, and the log's gaps.
 *
 * For example, if the date in the system prompt changes at turn 3, step 1 finds that the blocks of turns 1 and 2 no longer
 * match and blames `system_changed`, and step 3 charges the cache rewrite at turn 3 to that finding.
 *
 * The invariant: the result depends only on the log and the options. An `Examiner` that was given the log in
 * growing pieces returns the same result as one call of `examine`. Messages and fixes are written later, on demand.
 */

/** With a `target`, every request is judged and priced as if that model had served it on a new account. */
interface ExamineOptions extends Pick<AnalysisOptions, "models">, Partial<Pick<AnalysisOptions, "target" | "plain">> {
  /**
   * Requests from outside the log that shared its prompt cache. Null leaves the cache out of the examination, for a part of a
   * larger log whose cache is replayed as a whole.
   */
  cacheContext?: CacheContext | null;
}

/**
 * Examines a log once. Unlike an `Examiner`, it discards each conversation's `Checks`, which take as much memory as all the
 * rest of a short conversation.
 */
export function examine(log: Log, { models, target = null, plain = false, cacheContext = [] }: ExamineOptions): Examination {
  const options = { models, target, plain, namingFor: createNaming };
  const { analysis } = new Analyser(log, options);
  const findings = analysis.conversations.map((conversation) => collectFindings(conversation, new Checks(conversation, models)));
  return buildExamination(analysis, findings, log, { ...options, cacheContext });
}

/**
 * Examines a growing log repeatedly. If the new requests only follow the old ones, only the new requests are analysed.
 * The analysis is updated in place, so each call invalidates the previous result.
 */
export class Examiner {
  private analyser: Analyser | undefined;
  private readonly checks = new WeakMap<Conversation, Checks>();
  private readonly options: AnalysisOptions;

  constructor({ models, target = null, plain = false }: ExamineOptions) {
    this.options = { models, target, plain, namingFor: createNaming };
  }

  examine(log: Log, cacheContext: CacheContext = []): Examination {
    const previous = this.analyser;
    // If anything below throws, the analyser is half updated, and the next call must start from scratch.
    this.analyser = undefined;
    const analyser = previous?.grow(log) ? previous : new Analyser(log, this.options);
    const findings = analyser.analysis.conversations.map((conversation) => {
      const checks = getOrCreate(this.checks, conversation, () => new Checks(conversation, this.options.models));
      return collectFindings(conversation, checks);
    });
    this.analyser = analyser;
    return buildExamination(analyser.analysis, findings, log, { ...this.options, cacheContext });
  }
}

function collectFindings(conversation: Conversation, checks: Checks): Finding<Cause>[] {
  return [...conversation.findings.all, ...checks.findings()];
}

/** Examines the records from the client's side of a gateway by themselves. Returns null if the log has no such records. */
function examineClientSide(upstream: Analysis, { content }: Log, options: ExamineOptions): Authors | null {
  const requests = upstream.requests.flatMap(({ exchange }) => exchange.sentByClient?.logged ?? []);
  if (requests.length === 0) return null;
  return new Authors(upstream, revealStages(examine({ content, requests, gaps: [] }, { ...options, cacheContext: null })));
}

/** Adds a cache fault to the findings of its first request's conversation, and returns it as a finding. */
function placeCacheFault(fault: CacheFault, analysis: Analysis, findings: Finding<Cause>[][]): Finding<Cause> {
  const finding = toCacheFinding(fault, analysis);
  for (const { exchange } of finding.occurrences) findings[analysis.requestOf(exchange).conversation.index]?.push(finding);
  return finding;
}

/** `findings` has one list for each conversation, by index. */
function buildExamination(
  analysis: Analysis,
  findings: Finding<Cause>[][],
  log: Log,
  options: Required<ExamineOptions>,
): FullExamination {
  const { models, target, plain, cacheContext } = options;
  const { conversations } = analysis;
  const getFindings = ({ index }: Conversation): Finding<Cause>[] => findings[index] ?? [];
  const meters = conversations.map((conversation) =>
    meterConversation(conversation, getFindings(conversation), { models, content: log.content }),
  );
  const getMeters = ({ index }: Conversation): Metered[] => [...(meters[index]?.values() ?? [])];
  const { figures, charges, cache } = priceConversationsOf(analysis, conversations, meters, cacheContext);
  for (const fault of cache.faults) charges.set(placeCacheFault(fault, analysis, findings), charges.get(fault) ?? NO_CHARGES);
  const authors = examineClientSide(analysis, log, options);
  let withoutTarget: FullExamination | undefined;
  let mask: SecretMask | undefined;
  const examination: FullExamination = {
    ...analysis,
    [STAGES]: () => examination,
    content: log.content,
    models,
    gaps: new PlacedGaps(log, analysis, models),
    timeline: traceBlocks(analysis),
    figures,
    charges,
    getFindings,
    getMeters,
    findAuthor: (finding) => authors?.findAuthor(finding),
    asLogged() {
      withoutTarget ??= target === null ? examination : revealStages(examine(log, { models, plain, cacheContext }));
      return withoutTarget;
    },
    mask() {
      mask ??= createMask(findLogSecrets(analysis, findings.flat()), analysis.requests[0]?.exchange.logged);
      return mask;
    },
    priceOnly: (chosen) => priceConversationsOf(analysis, chosen, meters, cacheContext).figures,
    priceRequest: createRequestPricer(meters, cache),
  };
  return examination;
}

/** Returns the same examination with another mask: that of a larger log, or `NO_MASK` for someone who asked to see secrets. */
export function replaceMask(examination: Examination, mask: SecretMask): Examination {
  let withoutTarget: FullExamination | undefined;
  const masked: FullExamination = {
    ...revealStages(examination),
    [STAGES]: () => masked,
    mask: () => mask,
    asLogged() {
      withoutTarget ??= examination.target === null ? masked : revealStages(replaceMask(examination.asLogged(), mask));
      return withoutTarget;
    },
  };
  return masked;
}

/** Returns a part of a large log with one more finding: a fault that the replay of the whole log's cache found in that part. */
export function addCacheFault(part: Examination, fault: CacheFault, charges: Charges): Examination {
  const full = revealStages(part);
  const findings = full.conversations.map((conversation) => [...full.getFindings(conversation)]);
  const finding = placeCacheFault(fault, full, findings);
  const extended: FullExamination = {
    ...full,
    [STAGES]: () => extended,
    charges: new Map([[finding, charges]]),
    getFindings: ({ index }) => findings[index] ?? [],
  };
  return extended;
}
