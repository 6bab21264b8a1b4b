import { Analyser } from "@/lib/analysis/analyser";
import type { AnalysedRequest, Analysis, AnalysisOptions, Conversation } from "@/lib/analysis/analysis";
import type { Finding, Occurrence } from "@/lib/analysis/blame/findings";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { remembered } from "@/lib/base/maps";
import { type Cause, Checks } from "@/lib/causes/causes";
import { namingFor } from "@/lib/causes/naming";
import { billedUsd } from "@/lib/cost/billed";
import { rewrittenBy } from "@/lib/cost/cache-rewrites";
import type { Charges, CostFigures } from "@/lib/cost/figures";
import { priceLog } from "@/lib/cost/price-log";
import type { ContentStore } from "@/lib/log/content-store";
import type { Log, MarkedRequest } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import type { Author } from "@/lib/protocol/results";
import { type Timeline, traceBlocks } from "./block-tracks";
import { Authors } from "./findings/authors";
import { PlacedGaps } from "./health/placed-gaps";
import { type Metered, meter } from "./pricing/metering";
import { createMask, findLogSecrets } from "./secrets/log-secrets";
import type { SecretMask } from "./secrets/secret-mask";

/** A log, judged and priced. Every report, view and answer is read off one of these. */
export interface Examination extends Analysis {
  content: ContentStore;
  models: ModelTable;
  timeline: Timeline;
  gaps: PlacedGaps;
  /** The same requests, in the same order, judged without the target. It is made when first asked for. */
  asLogged(): Examination;
  /** What any text of the log passes through before it is shown. It is made when first asked for. */
  mask(): SecretMask;
  figures: CostFigures;
  charges: Map<Finding<Cause>, Charges>;
  /** Blame's, then the checks'. */
  findingsOf(conversation: Conversation): Finding<Cause>[];
  authorOf(finding: Finding<Cause>): Author | undefined;
  figuresOf(conversations: Conversation[]): CostFigures;
  meteredIn(conversation: Conversation): Metered[];
  costOf(request: AnalysedRequest): { billedUsd: number | null; rewrittenTokens: number | undefined };
}

type ExamineOptions = Pick<AnalysisOptions, "models"> & Partial<Pick<AnalysisOptions, "target" | "plain">>;

/** Examines one log again and again as it grows. Requests that only follow are appended. Each result spoils the one before. */
export class Examiner {
  private analyser: Analyser | undefined;
  private readonly checks = new WeakMap<Conversation, Checks>();
  private readonly options: AnalysisOptions;

  /** With a target, every request is judged and priced as if that model had served it on a new account. */
  constructor({ models, target = null, plain = false }: ExamineOptions) {
    this.options = { models, target, plain, namingFor };
  }

  examine(log: Log): Examination {
    const earlier = this.analyser;
    // One that fails half-way is not gone on with.
    this.analyser = undefined;
    const analyser = earlier?.grow(log) ? earlier : new Analyser(log, this.options);
    const findings = analyser.analysis.conversations.map((own) => [
      ...own.findings.all,
      ...remembered(this.checks, own, () => new Checks(own, this.options.models)).findings(),
    ]);
    this.analyser = analyser;
    return priced(analyser.analysis, findings, log, this.options);
  }
}

/** Unlike an `Examiner`, it keeps no conversation's checks, which take as much memory as all the rest of a short one. */
export function examine(log: Log, { models, target = null, plain = false }: ExamineOptions): Examination {
  const options = { models, target, plain, namingFor };
  const { analysis } = new Analyser(log, options);
  const findings = analysis.conversations.map((own) => [...own.findings.all, ...new Checks(own, models).findings()]);
  return priced(analysis, findings, log, options);
}

/** A simulator's token counts are made up, so they are added to no real figure. */
export function realOrAll<Own>(conversations: Own[], isSimulated: (conversation: Own) => boolean): Own[] {
  const real = conversations.filter((conversation) => !isSimulated(conversation));
  return real.length > 0 ? real : conversations;
}

function priced(
  analysis: Analysis,
  findings: Finding<Cause>[][],
  log: Log,
  { models, target, plain }: AnalysisOptions,
): Examination {
  const findingsOf = ({ index }: Conversation): Finding<Cause>[] => findings[index] ?? [];
  const meters = analysis.conversations.map((own) => meter(own, findingsOf(own), models));
  const meteredIn = ({ index }: Conversation): Metered[] => [...(meters[index]?.values() ?? [])];
  const { figures, charges } = priceLog(realOrAll(analysis.conversations, isSynthetic).map(meteredIn));
  const sent = analysis.requests.flatMap(({ exchange }) => exchange.sentByClient?.logged ?? []);
  const client = sent.length > 0 ? examine({ content: log.content, requests: sent, gaps: [] }, { models, target, plain }) : null;
  const authors = client && new Authors(analysis, { ...client, findings: client.conversations.flatMap(client.findingsOf) });
  let logged: Examination | undefined;
  let mask: SecretMask | undefined;
  const examination: Examination = {
    ...analysis,
    gaps: new PlacedGaps(log, analysis, models),
    asLogged() {
      logged ??= target === null ? examination : examine(log, { models, plain });
      return logged;
    },
    mask() {
      mask ??= createMask(findLogSecrets(analysis, findings.flat()), analysis.requests[0]?.exchange.logged);
      return mask;
    },
    content: log.content,
    models,
    timeline: traceBlocks(analysis),
    figures,
    charges,
    findingsOf,
    meteredIn,
    authorOf: (finding) => authors?.of(finding),
    figuresOf: (some) =>
      some.length === meters.length ? figures : priceLog(realOrAll(some, isSynthetic).map(meteredIn)).figures,
    costOf({ conversation, exchange }) {
      const metered = meters[conversation.index]?.get(exchange);
      return { billedUsd: metered ? billedUsd(metered) : null, rewrittenTokens: (metered && rewrittenBy(metered)) || undefined };
    },
  };
  return examination;
}

/** The same examination, shown through another mask: that of a larger log, or `NO_MASK` for someone who asked to see secrets. */
export function withMask(examination: Examination, mask: SecretMask): Examination {
  let logged: Examination | undefined;
  const masked: Examination = {
    ...examination,
    mask: () => mask,
    asLogged() {
      logged ??= examination.target === null ? masked : withMask(examination.asLogged(), mask);
      return logged;
    },
  };
  return masked;
}

/** The record on which each call is judged. */
export function judgedRecords({ conversations, requests }: Examination): MarkedRequest[] {
  const synthetic = new Set(conversations.filter(isSynthetic));
  return requests.map(({ exchange, conversation }) => ({ ...exchange.logged, synthetic: synthetic.has(conversation) }));
}

/** A report file asks for each edit by its index. */
const knownEdits = new WeakMap<Examination, Occurrence<Cause>[]>();

/** The occurrences that mark a part of the prefix, in order of time. An edit's index is its place here. */
export function editsOf(examination: Examination): readonly Occurrence<Cause>[] {
  const { conversations, findingsOf, requestOf } = examination;
  return remembered(knownEdits, examination, () =>
    conversations
      .flatMap((conversation) => findingsOf(conversation).flatMap(({ occurrences }) => occurrences))
      .filter(({ part }) => part !== null)
      .sort((a, b) => requestOf(a.exchange).index - requestOf(b.exchange).index),
  );
}
