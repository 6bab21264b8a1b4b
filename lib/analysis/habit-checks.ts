import { asObject } from "@/lib/model/json";
import { isKnownModel, rulesOf } from "@/lib/model/models";
import type { Findings } from "./blame/findings";
import type { FreshLoss } from "./blame/losses";
import type { JudgedRequest } from "./judge/fate";
import type { JudgedTurn } from "./judge/verdicts";
import type { Exchange } from "./read/exchange";
import { contentIn } from "./read/history";

/** Below these counts a pattern is chance, not a habit. */
const SINGLE_CALL_TURNS = 12;
const SILENT_TOOL_TURNS = 5;
const REPEATED_DROPS = 3;

interface Streaks {
  singleCalls: number;
  silentCalls: number;
}

function sameBody({ logged: a }: Exchange, { logged: b }: Exchange): boolean {
  return (
    a.params === b.params &&
    a.system === b.system &&
    a.tools === b.tools &&
    a.messages === b.messages &&
    a.betas?.join() === b.betas?.join()
  );
}

/** Checks and notes that follow one conversation over many requests. */
export class HabitChecks {
  private readonly streaks = new Map<Exchange, Streaks>();
  private readonly textsChecked = new Set<JudgedTurn["turn"]>();
  private readonly modelsSeen = new Set<string | null>();
  private hiddenDrops = 0;

  constructor(private readonly findings: Findings) {}

  check(judged: JudgedRequest, parent: Exchange | undefined, repeated: Exchange | undefined, loss: FreshLoss): void {
    const { exchange, judgement, report } = judged;
    this.checkStreaks(judged, parent);
    this.checkThinkingText(judged);

    if (
      repeated?.error &&
      repeated.logged.response?.status === 400 &&
      repeated.error.kind !== "other" &&
      sameBody(repeated, exchange)
    ) {
      this.findings.note("rejected_body_resent", "lint", { exchange });
    }
    const droppedByEdit =
      exchange.mismatchBehavior === "drop_block" && [...loss.paid].some((finding) => finding.severity === "break");
    if (droppedByEdit && ++this.hiddenDrops >= REPEATED_DROPS) {
      this.findings.note("drop_block_left_on", "lint", { exchange, path: "thinking.block_binding.prefix_mismatch_behavior" });
    }
    if (report.unrecognised.length > 0)
      this.findings.note("report_unrecognised", "note", { exchange, detail: JSON.stringify(report.unrecognised[0]) });
    if (!this.modelsSeen.has(judgement.model) && (!isKnownModel(judgement.model) || rulesOf(judgement.model).caveat)) {
      this.findings.note("model_unconfirmed", "note", { exchange, path: "model", detail: judgement.model });
    }
    this.modelsSeen.add(judgement.model);
  }

  private checkStreaks({ exchange, judgement }: JudgedRequest, parent: Exchange | undefined): void {
    if (!exchange.reply || !rulesOf(judgement.model).progressInThinking) return;
    const contents = contentIn([exchange.reply]);
    const calls = contents.filter((content) => content.type === "tool_use").length;
    const display = asObject(exchange.params.thinking).display ?? "omitted";
    const silent = calls > 0 && display === "omitted" && !contents.some((content) => content.type === "text");
    const before = (parent && this.streaks.get(parent)) ?? { singleCalls: 0, silentCalls: 0 };
    const streaks = { singleCalls: calls === 1 ? before.singleCalls + 1 : 0, silentCalls: silent ? before.silentCalls + 1 : 0 };
    this.streaks.set(exchange, streaks);
    if (streaks.singleCalls === SINGLE_CALL_TURNS)
      this.findings.note("single_tool_calls", "lint", { exchange, detail: `${SINGLE_CALL_TURNS}` });
    if (streaks.silentCalls === SILENT_TOOL_TURNS) {
      this.findings.note("progress_text_hidden", "lint", { exchange, path: "thinking.display", detail: `${SILENT_TOOL_TURNS}` });
    }
  }

  private checkThinkingText({ exchange, judgement }: JudgedRequest): void {
    for (let turn = judgement.last; turn && !this.textsChecked.has(turn.turn); turn = turn.previous) {
      this.textsChecked.add(turn.turn);
      for (const { placed, block } of turn.blocks) {
        const [now, then] = [placed.thinking, block.origin.thinking];
        if (now.signature === then.signature && now.text && then.text && now.text !== then.text) {
          this.findings.note("thinking_text_edited", "note", { exchange, path: `${placed.path}.thinking` });
        }
      }
    }
  }
}
