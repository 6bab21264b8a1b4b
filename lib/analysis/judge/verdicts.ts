import { getOrCreate } from "@/lib/base/maps";
import type { Verdict } from "@/lib/base/vocabulary";
import { hasCaveat } from "@/lib/log/log";
import { NOT_LOGGED } from "@/lib/log/masks";
import { canRead, getModelRules, hasPrefixCheck, isOtherVendorModel, type ModelTable } from "@/lib/model/models";
import { comparePrefixes, type Likeness, type Prefix } from "../diff/prefix";
import { Compactions } from "../link/compaction";
import { canBeBaseline } from "../link/link";
import type { ReplayResolver } from "../link/replay-resolver";
import type { Block, Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn } from "../read/history/nodes";
import { listNewTurns } from "../read/history/turns";
import { listUnloggedParts } from "../read/threads";
import { carryOverVerdicts } from "./carry-over";
import {
  extendTroubles,
  hasSucceeded,
  isTroubled,
  type JudgedBlock,
  type JudgedTurn,
  type Judgement,
  type Origin,
  wasLetThrough,
} from "./judgement";

/**
 * Gives each thinking block in a request its verdict. `test/support/reference-api.ts` is the same rule in 50 lines, for complete
 * logs and with no caching. Read that first, then `Judge.judgeBlock` and `Judge.decideVerdict` here.
 *
 * The API signs a block for its prefix (`system`, `tools` and all content before the block) and for its predecessor (the
 * thinking block before it). Signatures are opaque, so the judge compares what the API would compare: the prefix and the
 * predecessor in the request that produced the block, called the block's origin, with those in the request that replays it.
 *
 *     request 1   system "It is Monday."                    the reply has sig-1
 *     request 2   system "It is Monday."    sig-1 valid     the reply has sig-2
 *     request 3   system "It is Tuesday."   sig-1 prefix_mismatch, sig-2 prefix_mismatch    the reply has sig-3
 *     request 4   system "It is Tuesday."   sig-1 prefix_mismatch, sig-2 prefix_mismatch, sig-3 valid
 *
 * The blocks of a request form a chain. A `prefix_mismatch` leaves the chain, unless the account lets mismatches through, and
 * the first block in the chain needs no predecessor. So sig-3 is valid although the blocks before it fail.
 *
 * Invariants: a block is compared with its origin, never with the previous request. What the API reported about a block is
 * never copied into its verdict (`fate.ts` puts the two together). Where the log cannot show that all is the same, the verdict
 * is `unknown` and not `valid`. Only a `skipped` block, which the API ignores, is `valid` without a comparison.
 */

type ReplayedBlock = Replay["blocks"][number];

/** The fields of a block that has not been compared. A skipped block keeps them. */
const UNCOMPARED = { verdict: "valid", origin: null, likeness: null } as const;

/** Why the block's signature says nothing about the block. Null for an ordinary signature, and for a damaged one. */
function findSignatureProblem(
  { placed: { thinking }, block, damaged, reused }: ReplayedBlock,
  exchange: Exchange,
): JudgedBlock["signatureProblem"] {
  if (reused) return "reused";
  if (thinking.signature === NOT_LOGGED) return "unlogged";
  if (thinking.signed) return null;
  // The API rejects a mask such as "[REDACTED]", so on a request that succeeded the logger must have put the mask there.
  if (thinking.signature !== "") return hasSucceeded(exchange) || !damaged ? "masked" : null;
  const acceptsUnsigned = isOtherVendorModel(exchange.model, exchange.rules) && !exchange.refused;
  return acceptsUnsigned && !block.asProduced.thinking.signed ? "unsigned" : null;
}

/** Whether `thinking` was sent back as `redacted_thinking`, or the reverse. A tracer may log both as one type, which is no fault. */
function isRetyped({ placed, block }: JudgedBlock, exchange: Exchange): boolean {
  return placed.thinking.redacted !== block.asProduced.thinking.redacted && !exchange.form && !block.reply.source.form;
}

/**
 * If one request is logged less fully than the other, its chain may differ for that reason alone. So chains are compared only if
 * both requests have the same form and the same unlogged parts, and neither lacks messages.
 */
function areLoggedAlike(a: Exchange, b: Exchange): boolean {
  return (
    a.form === b.form &&
    listUnloggedParts(a).join() === listUnloggedParts(b).join() &&
    !listUnloggedParts(a).includes("messages") &&
    !a.history.end?.omitted &&
    !b.history.end?.omitted
  );
}

/** A block whose signature and producer are both missing from the log could be any block. */
function isAnonymous(block: Block | undefined): boolean {
  return block?.reply.producer === null && block.asProduced.thinking.signature === NOT_LOGGED;
}

/** Whether the log shows that the block follows another predecessor than the one that it was signed for. */
function hasBrokenChain({ predecessor, signatureProblem }: JudgedBlock, origin: Origin, exchange: Exchange): boolean {
  if (predecessor === null) return false;
  if (predecessor.block === origin.predecessor && predecessor.verdict !== "bad_signature") return false;
  if ((signatureProblem && signatureProblem !== "unlogged") || !areLoggedAlike(origin.exchange, exchange)) return false;
  // A block whose producer is not logged, and that was first seen at the head of a chain, may have had any predecessor.
  if (!origin.predecessor) return origin.isProducer;
  return !isAnonymous(origin.predecessor) && !isAnonymous(predecessor.block);
}

/** Judges requests one by one. A request must be judged after the requests that produced its blocks. */
export class Judge {
  readonly compactions: Compactions;
  readonly judgements = new Map<Exchange, Judgement>();
  private readonly origins = new Map<Block, Origin>();
  /** Each turn's latest verdicts. They hold for any request that has the same turn object and the same `context`. */
  private readonly latestByTurn = new Map<AssistantTurn, { context: string; judged: JudgedTurn }>();
  /** The verdicts of each lineage's latest request, which `carryOverVerdicts` tries after an edit. */
  private readonly latestByLineage = new Map<Exchange, { circumstances: string; last: JudgedTurn | null }>();

  /**
   * @param target Judges every request as if this model had served it on a new account.
   * @param presumedLetThrough Requests with no logged response, on an account that is known to let mismatches through.
   * @param plain Carries no verdict over an edit.
   */
  constructor(
    private readonly resolver: ReplayResolver,
    private readonly models: ModelTable,
    private readonly target: string | null,
    private readonly presumedLetThrough: ReadonlySet<Exchange>,
    private readonly plain: boolean,
  ) {
    this.compactions = new Compactions(resolver.index, (exchange) => getModelRules(models, this.getModel(exchange)));
  }

  /** Judges the request on first use. */
  getJudgement(exchange: Exchange): Judgement {
    return getOrCreate(this.judgements, exchange, () => this.judgeRequest(exchange));
  }

  /** Reuses earlier requests' verdicts as far as they hold, and judges the remaining turns. Usually one turn remains. */
  private judgeRequest(exchange: Exchange): Judgement {
    const model = this.getModel(exchange);
    const letThrough = !this.target && (wasLetThrough(exchange) || this.presumedLetThrough.has(exchange));
    const judgement: Judgement = { model, rules: getModelRules(this.models, model), letThrough, last: null };

    // Cache keys. `circumstances` is all that a verdict depends on besides the prefix, and `context` adds `system` and `tools`.
    const { system, tools, history, logged, detached } = exchange;
    const namedTools = history.end?.namedTools.map((name) => tools.byName.get(name)?.hash);
    const unlogged = listUnloggedParts(exchange);
    const circumstances = [
      [model, exchange.model, letThrough, hasSucceeded(exchange), exchange.refused, canBeBaseline(exchange)],
      [unlogged, detached, history.end?.compaction?.messageIndex, exchange.form, history.end?.omitted, logged.caveats],
    ].join();
    const context = [circumstances, system.hash, tools.hash, tools.masked, namedTools].join();

    const { lastKnown, refs } = listNewTurns(history.turn, (turn) => this.latestByTurn.get(turn)?.context === context);
    const judged = (lastKnown && this.latestByTurn.get(lastKnown)?.judged) ?? null;
    const lineage = this.resolver.layout.getLineage(exchange);
    const previousRequest = this.latestByLineage.get(lineage);
    const candidate = !this.plain && previousRequest?.circumstances === circumstances ? previousRequest.last : null;
    const carried = carryOverVerdicts({ exchange, judged, unjudged: refs, candidate }, this.resolver, this.compactions);

    judgement.last = carried.last;
    for (const turn of carried.rest) {
      judgement.last = this.judgeTurn(turn, exchange, judgement);
      this.latestByTurn.set(turn, { context, judged: judgement.last });
    }
    this.latestByLineage.set(lineage, { circumstances, last: judgement.last });
    return judgement;
  }

  private getModel(exchange: Exchange): string | null {
    return this.target ?? exchange.model;
  }

  private judgeTurn(turn: AssistantTurn, exchange: Exchange, { last: previous, letThrough }: Judgement): JudgedTurn {
    const replay = this.resolver.getReplay(turn);
    const lastCompaction = exchange.history.end?.compaction ?? null;
    let chainEnd = previous?.chainEnd ?? null;
    const blocks = replay.blocks.map((replayed): JudgedBlock => {
      const { placed, block } = replayed;
      const skipped = placed.thinking.declined || (placed.follows?.compaction ?? null) !== lastCompaction;
      const judged: JudgedBlock = {
        placed,
        turn,
        block,
        signatureProblem: findSignatureProblem(replayed, exchange),
        skipped,
        predecessor: chainEnd,
        ...UNCOMPARED,
      };
      if (skipped) return judged;
      judged.verdict = this.judgeBlock(judged, replayed.damaged, exchange);
      if (judged.verdict !== "prefix_mismatch" || letThrough) chainEnd = judged;
      return judged;
    });
    // Leaving a block out loses nothing before the last compaction, and an `unproven` record may not be what was sent.
    const strippingCounts = (turn.end?.compaction ?? null) === lastCompaction && !hasCaveat(exchange.logged, "unproven");
    const stripped = strippingCounts ? replay.stripped : [];
    return {
      previous,
      turn,
      replay,
      blocks,
      stripped,
      troubles: extendTroubles(previous, blocks, stripped),
      chainEnd,
      previousTrouble: previous && (isTroubled(previous) ? previous : previous.previousTrouble),
      depth: (previous?.depth ?? 0) + 1,
      replayed: (previous?.replayed ?? 0) + blocks.filter((block) => !block.skipped).length,
    };
  }

  /** Checks the signature, then compares the block's prefix with its origin. Records the origin and the comparison in `judged`. */
  private judgeBlock(judged: JudgedBlock, isDamaged: boolean, exchange: Exchange): Verdict {
    const { placed, block, turn, predecessor, signatureProblem } = judged;
    if (hasCaveat(exchange.logged, "unproven")) return "unknown";
    if ((isDamaged || isRetyped(judged, exchange)) && !signatureProblem) return "bad_signature";

    const now: Prefix = { exchange, turn, end: placed.follows };
    const origin = this.origins.get(block) ?? this.findOriginAtProducer(block);
    if (!origin) {
      // The producer is not in the log. This first sighting stands in for it, so that a later edit is still noticed.
      if (canBeBaseline(exchange))
        this.origins.set(block, { isProducer: false, predecessor: predecessor?.block ?? null, ...now });
      return "unknown";
    }
    judged.origin = origin;
    judged.likeness = comparePrefixes(origin, now, this.compactions);
    return this.decideVerdict(judged, origin, judged.likeness, exchange);
  }

  /** The first rule that fits decides. */
  private decideVerdict(judged: JudgedBlock, origin: Origin, likeness: Likeness, exchange: Exchange): Verdict {
    const parts = [likeness.system, likeness.tools, likeness.messages];
    const differs = parts.includes("differs") || hasBrokenChain(judged, origin, exchange);
    const readingModel = this.getModel(exchange);
    const producingModel = origin.isProducer ? this.getModel(origin.exchange) : null;
    const mayHideEdit = parts.includes("hidden") || [origin.exchange, exchange].some(({ logged }) => hasCaveat(logged, "lossy"));

    if (!differs && (judged.signatureProblem || !origin.isProducer)) return "unknown";
    if (!canRead(this.models, readingModel, producingModel)) return "model_mismatch";
    if (!differs) return mayHideEdit ? "unknown" : "valid";
    const bothVerify =
      hasPrefixCheck(getModelRules(this.models, readingModel)) && hasPrefixCheck(getModelRules(this.models, producingModel));
    // Another vendor's unsigned block has nothing to verify, but a target model would have signed it.
    const hasSignature = judged.signatureProblem !== "unsigned" || Boolean(this.target);
    return bothVerify && hasSignature ? "prefix_mismatch" : "unchecked_mismatch";
  }

  /** What the block was signed for. Null unless its producer is in the log, with its whole history, and has been judged. */
  private findOriginAtProducer(block: Block): Origin | null {
    const { producer, turn, blocks, firstReplay } = block.reply;
    const judgement = producer && this.judgements.get(producer);
    if (!producer || !judgement || producer.detached) return null;
    // A request that holds its own reply was logged after the client had appended to its messages, so it is not what was sent.
    if (firstReplay?.exchange === producer) return null;

    // The predecessor is the previous block of the same reply, or else the end of the producer's chain. Compaction cuts both.
    const compaction = block.asProduced.follows?.compaction ?? null;
    const sibling = blocks
      .slice(0, blocks.indexOf(block))
      .findLast(({ asProduced }) => !asProduced.thinking.declined && (asProduced.follows?.compaction ?? null) === compaction);
    const continuesChain = compaction === (producer.history.end?.compaction ?? null);
    const chainEnd = continuesChain ? judgement.last?.chainEnd?.block : undefined;
    const predecessor = sibling ?? chainEnd ?? null;
    const origin = { exchange: producer, turn, end: block.asProduced.follows, isProducer: true, predecessor };
    this.origins.set(block, origin);
    return origin;
  }
}
