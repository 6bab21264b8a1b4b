import { type Command, InvalidArgumentError, Option } from "commander";
import { addCheckOptions } from "../check/options";
import { parsePort } from "../shared/options";
import { createTagOption } from "../shared/tag-option";
import type { TestRunOptions } from "./run-test";

function createIntegerParser(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function registerTest(program: Command): void {
  const command = program
    .command("test")
    .description("run an agent against a simulated API, with no API key, and check what it sent")
    .usage("[options] [-- command...]")
    .argument("[command...]", "the command that runs the agent; without one, the simulated API serves until Ctrl-C")
    .option(
      "--call <tool>",
      "let the simulated model call this tool, which the agent will really run; can be repeated",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .addOption(
      new Option("--steps <rounds>", "rounds of tool calls before each answer (default: 3, and more under --fill)").argParser(
        createIntegerParser(1, 1000),
      ),
    )
    .addOption(
      new Option(
        "--fill [tokens]",
        "make replies this long and tool loops longer, so that the agent starts to trim or compact its history",
      )
        .preset("30000")
        .argParser(createIntegerParser(0, 200_000)),
    )
    .option("--seed <seed>", "random seed for the shapes of the replies and the input of tool calls", "1")
    .addOption(
      new Option(
        "--account <age>",
        "the kind of API account to simulate: for thinking that no longer matches its conversation, a new one gets a 400, and an old one gets a reply",
      )
        .choices(["new", "old"])
        .default("new"),
    )
    .addOption(new Option("--port <number>", "port to listen on (default: a free one)").argParser(parsePort))
    .option("--out <file>", "save the run's log in this file")
    .option("--url <url>", "also send the log to this dashboard; in team mode it needs PREFIXSCOPE_TOKEN")
    .addOption(createTagOption());
  addCheckOptions(command)
    .addHelpText(
      "after",
      "\nExit status: 0 if the command succeeded and its log is healthy, 1 if not, 2 for a usage or other error.",
    )
    .action(async (agentCommand: string[], options: TestRunOptions) => {
      const { runTest } = await import("./run-test");
      await runTest(agentCommand, options);
    });
}
