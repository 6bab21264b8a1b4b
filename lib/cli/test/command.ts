import { type Command, InvalidArgumentError, Option } from "commander";
import { withCheckOptions } from "../check/options";
import { parsePort } from "../shared/options";
import { tagOption } from "../shared/tag-option";
import type { TrialOptions } from "./run-test";

const between =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It is a whole number from ${least} to ${most}.`);
  };

export function registerTest(program: Command): void {
  const command = program
    .command("test")
    .description("run an agent against a simulated API, with no API key, and check what it sent")
    .usage("[options] [-- command...]")
    .argument("[command...]", "what runs the agent; without it, the simulator serves until Ctrl-C")
    .option(
      "--call <tool>",
      "let the model call this tool, which the agent will really run; can be repeated",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .addOption(new Option("--steps <rounds>", "rounds of tool calls before each answer").default(3).argParser(between(1, 1000)))
    .addOption(
      new Option("--fill [tokens]", "make each reply this long, so that the agent's trimming starts")
        .preset("30000")
        .argParser(between(0, 200_000)),
    )
    .option("--seed <seed>", "decides the replies' shapes and the tools' input", "1")
    .addOption(
      new Option("--account <age>", "an old account flags a mismatch and goes on").choices(["new", "old"]).default("new"),
    )
    .addOption(new Option("--port <number>", "port to listen on (default: a free one)").argParser(parsePort))
    .option("--out <file>", "keep the run's log in this file")
    .option("--url <url>", "also send the log to this dashboard; a team server needs PREFIXSCOPE_TOKEN")
    .addOption(tagOption());
  withCheckOptions(command)
    .addHelpText("after", "\nExit status: 0 the command passed and its log is healthy, 1 otherwise, 2 a wrong call.")
    .action(async (words: string[], options: TrialOptions) => (await import("./run-test")).runTrial(words, options));
}
