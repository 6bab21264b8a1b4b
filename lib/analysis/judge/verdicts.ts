import { remembered } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import { NOT_LOGGED } from "@/lib/log/masks";
import { canRead, isOtherVendors, type ModelTable, rulesOf, runsCheck } from "@/lib/model/models";
import type { Verdict } from "@/lib/model/vocabulary";
import { comparePrefixes, type Prefix } from "../diff/prefix";
import { Compactions } from "../link/compaction";
import { canBeBaseline } from "../link/link";
import type { ReplayResolver } from "../link/replay-resolver";
import type { Block, Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, turnRuns } from "../read/history";
import { carryOverVerdicts } from "./carry-over";
import {
  extendTroubles,
  isTroubled,
  type JudgedBlock,
  type JudgedTurn,
  type Judgement,
  type Origin,
  succeeded,
  wasLetThrough,
} from "./judgement";

const UNCOMPARED = { verdict: "valid", origin: null, likeness: null } as const;

function opacityOf(
  { placed: { thinking }, block, damaged, reused }: Replay["blocks"][number],
  exchange: Exchange,
): JudgedBlock["opaque"] {
  if (reused) return "reused";
  if (thinking.signature === NOT_LOGGED) return "unlogged";
  // The API accepts no mask as a signature, so on a request that succeeded the mask is the logger's.
  if (thinking.signature !== "") return !thinking.signed && (succeeded(exchange) || !damaged) ? "masked" : null;
  const taken = isOtherVendors(exchange.model, exchange.rules) && !exchange.refused;
  return taken && !block.origin.thinking.signed ? "unsigned" : null;
}

/** Which blocks are in a chain depends on their verdicts, so two chains compare only where the log shows as much of both. */
function showAlike(a: Exchange, b: Exchange): boolean {
  return a.form === b.form && a.logged.unlogged.join() === b.logged.unlogged.join() && !a.history.end?.gap && !b.history.end?.gap;
}

/** With no signature and no producer in the log, it may be any block. */
function isNameless(block: Block | undefined): boolean {
  return block?.reply.producer === null && block.origin.thinking.signature === NOT_LOGGED;
}

/** Judges each block against the request that produced it. Give it requests with producers first. */
export class Judge {
  readonly compactions: Compactions;
  readonly judgements = new Map<Exchange, Judgement>();
  private readonly origins = new Map<Block, Origin>();
  private readonly latest = new Map<AssistantTurn, { context: string; judged: JudgedTurn }>();
  private readonly lastOfLine = new Map<Exchange, { circumstances: string; last: JudgedTurn | null }>();

  /**
   * With a target, every request is judged as if that model had served it on a new account. `presumedLetThrough` are
   * requests with no logged response on an account that lets mismatches through. `plain` carries no verdict over an edit.
   */
  constructor(
    private readonly resolver: ReplayResolver,
    private readonly models: ModelTable,
    private readonly target: string | null,
    private readonly presumedLetThrough: ReadonlySet<Exchange>,
    private readonly plain: boolean,
  ) {
    this.compactions = new Compactions(resolver.index, (exchange) => rulesOf(models, this.modelOf(exchange)));
  }

  getJudgement(exchange: Exchange): Judgement {
    return remembered(this.judgements, exchange, () => this.judge(exchange));
  }

  private judge(exchange: Exchange): Judgement {
    const [model, letThrough] = [
      this.modelOf(exchange),
      !this.target && (wasLetThrough(exchange) || this.presumedLetThrough.has(exchange)),
    ];
    const judgement: Judgement = { model, rules: rulesOf(this.models, model), letThrough, last: null };
    const { system, tools, history, logged, detached } = exchange;
    const namedTools = history.end?.namedTools.map((name) => tools.byName.get(name)?.hash);
    const circumstances = [
      [model, exchange.model, letThrough, succeeded(exchange), exchange.refused, canBeBaseline(exchange)],
      [logged.unlogged, detached, history.end?.compaction?.messageIndex, exchange.form, history.end?.gap, logged.caveats],
    ].join();
    const context = [circumstances, system.hash, tools.hash, tools.masked, namedTools].join();

    const { done, runs } = turnRuns(history.turn, (turn) => this.latest.get(turn)?.context === context);
    const line = this.resolver.layout.getLineage(exchange);
    const before = this.lastOfLine.get(line);
    const shared = (done && this.latest.get(done)?.judged) ?? null;
    const like = !this.plain && before?.circumstances === circumstances ? before.last : null;
    const carried = carryOverVerdicts({ exchange, shared, runs, like }, this.resolver, this.compactions);
    judgement.last = carried.last;
    for (const turn of carried.rest) {
      judgement.last = this.judgeTurn(turn, exchange, judgement);
      this.latest.set(turn, { context, judged: judgement.last });
    }
    this.lastOfLine.set(line, { circumstances, last: judgement.last });
    return judgement;
  }

  private modelOf(exchange: Exchange): string | null {
    return this.target ?? exchange.model;
  }

  private judgeTurn(turn: AssistantTurn, exchange: Exchange, { last: previous, letThrough }: Judgement): JudgedTurn {
    const replay = this.resolver.getReplay(turn);
    const compaction = exchange.history.end?.compaction ?? null;
    let chainEnd = previous?.chainEnd ?? null;
    const blocks = replay.blocks.map((replayed): JudgedBlock => {
      const { placed, block } = replayed;
      const skipped = placed.thinking.declined || (placed.follows?.compaction ?? null) !== compaction;
      const judged: JudgedBlock = {
        placed,
        turn,
        block,
        opaque: opacityOf(replayed, exchange),
        skipped,
        predecessor: chainEnd,
        ...UNCOMPARED,
      };
      if (skipped) return judged;
      judged.verdict = this.verdictOf(judged, replayed, exchange);
      if (judged.verdict !== "prefix_mismatch" || letThrough) chainEnd = judged;
      return judged;
    });
    const counts = (turn.end?.compaction ?? null) === compaction && !hasCaveat(exchange.logged, "unproven");
    const stripped = counts ? replay.stripped : [];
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

  private verdictOf(judged: JudgedBlock, { damaged }: Replay["blocks"][number], exchange: Exchange): Verdict {
    const { placed, block, turn, predecessor, opaque } = judged;
    if (hasCaveat(exchange.logged, "unproven")) return "unknown";
    // A tracer may have one form for both types of block.
    const retyped = placed.thinking.redacted !== block.origin.thinking.redacted && !exchange.form && !block.reply.source.form;
    if ((damaged || retyped) && !opaque) return "bad_signature";

    const now: Prefix = { exchange, turn, end: placed.follows };
    const origin = this.origins.get(block) ?? this.witness(block);
    if (!origin) {
      if (canBeBaseline(exchange)) this.origins.set(block, { witnessed: false, predecessor: predecessor?.block ?? null, ...now });
      return "unknown";
    }
    const likeness = comparePrefixes(origin, now, this.compactions);
    judged.origin = origin;
    judged.likeness = likeness;

    const parts = [likeness.system, likeness.tools, likeness.messages];
    const chained = predecessor === null || (predecessor.block === origin.predecessor && predecessor.verdict !== "bad_signature");
    // A block first seen at the head of a chain may have had any predecessor.
    const placeKnown = (!opaque || opaque === "unlogged") && showAlike(origin.exchange, exchange);
    const chainKnown =
      placeKnown && (origin.predecessor ? ![origin.predecessor, predecessor?.block].some(isNameless) : origin.witnessed);
    const differs = parts.includes("differs") || (!chained && chainKnown);
    const [reader, producer] = [this.modelOf(exchange), origin.witnessed ? this.modelOf(origin.exchange) : null];

    if (!differs && (opaque || !origin.witnessed || parts.includes("hidden"))) return "unknown";
    if (!canRead(this.models, reader, producer)) return "model_mismatch";
    if (!differs) return "valid";
    const checked = [reader, producer].every((model) => runsCheck(rulesOf(this.models, model)));
    return checked && (opaque !== "unsigned" || this.target) ? "prefix_mismatch" : "unchecked_mismatch";
  }

  /** What the block was signed against, where its producer is in the log and has been judged. */
  private witness(block: Block): Origin | null {
    const { producer, turn, blocks, firstReplay } = block.reply;
    const judgement = producer && this.judgements.get(producer);
    // A request that holds its own reply was logged after its messages had been appended to.
    if (!producer || !judgement || producer.detached || firstReplay?.exchange === producer) return null;

    const compaction = block.origin.follows?.compaction ?? null;
    const sibling = blocks
      .slice(0, blocks.indexOf(block))
      .findLast(({ origin }) => !origin.thinking.declined && (origin.follows?.compaction ?? null) === compaction);
    const inherited = compaction === (producer.history.end?.compaction ?? null) ? judgement.last?.chainEnd?.block : undefined;
    const predecessor = sibling ?? inherited ?? null;
    const origin = { exchange: producer, turn, end: block.origin.follows, witnessed: true, predecessor };
    this.origins.set(block, origin);
    return origin;
  }
}
