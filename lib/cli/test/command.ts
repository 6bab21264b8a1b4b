import { type Command, InvalidArgumentError, Option } from "commander";
import { addCheckOptions } from "../check/options";
import { createIntegerParser, parsePort } from "../shared/options";
import { createTagOption } from "../shared/tag-option";
import { TEST_SITUATION_IDS, type TestRunOptions, type TestSituationId } from "./run-options";
import { type NamedHost, parseNamedHost } from "./seal/host-rules";

function collectHost(text: string, earlier: NamedHost[] = []): NamedHost[] {
  const host = parseNamedHost(text);
  if (!host) throw new InvalidArgumentError("Give a host, with a port if you like, as in gateway.example or 127.0.0.1:4000.");
  return [...earlier, host];
}

function collectSituation(text: string, earlier: TestSituationId[] = []): TestSituationId[] {
  const id = TEST_SITUATION_IDS.find((known) => known === text);
  if (!id) throw new InvalidArgumentError(`The situations are ${TEST_SITUATION_IDS.join(", ")}.`);
  return [...earlier, id];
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
    .option(
      "--cover <situation>",
      `fail unless the run went through this situation; can be repeated (${TEST_SITUATION_IDS.join(", ")})`,
      collectSituation,
    )
    .option(
      "--intercept <host[:port]>",
      "treat this host as a model provider's, such as your gateway; can be repeated",
      collectHost,
    )
    .option("--let-through <host[:port]>", "let calls to a model really go to this host; can be repeated", collectHost)
    .option("--real-clock", "do not move the agent's clock past midnight")
    .option("--date-is-frozen", "accept today's date in a prompt, where the test cannot move the clock that it came from")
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
      "\n--target changes the model that answers. It does not show what the client does when it is given that model's name.\n\nExit status: 0 if the command succeeded and its log is healthy, 1 if not, 2 for a usage or other error.",
    )
    .action(async (agentCommand: string[], options: TestRunOptions) => {
      const { runTest } = await import("./run-test");
      await runTest(agentCommand, options);
    });
}
