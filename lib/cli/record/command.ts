import { Command, Option } from "commander";
import { addCheckOptions, type CheckFlags } from "../check/options";
import { parseBaseUrl, parsePort } from "../shared/options";
import { createTagOption } from "../shared/tag-option";

interface RecordOptions extends CheckFlags {
  upstream?: string;
  port?: number;
  out: string;
  url?: string;
  tag?: string[];
  reportMismatches: boolean;
}

const PORT_WITHOUT_COMMAND = 8787;

/** Without a command no report is printed, so an option such as `--require` would silently do nothing. */
function refuseCheckOptions(parsed: Command): void {
  const given = addCheckOptions(new Command()).options.find(
    (option) => parsed.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (given) throw new Error(`${given.long} needs a command after --. Or record first, and then run check on the log.`);
}

async function runRecord(command: string[], options: RecordOptions, parsed: Command): Promise<void> {
  const upstream = options.upstream === undefined ? null : parseBaseUrl("--upstream", options.upstream);
  const dashboardUrl = options.url ? parseBaseUrl("--url", options.url) : null;
  const { port, out, tag: tags = [], reportMismatches, json } = options;
  const { Dashboard } = await import("../upload/dashboard");
  const dashboard = dashboardUrl && new Dashboard(dashboardUrl, tags, json ? "stderr" : "stdout");
  const logging = { out, dashboard, tags, reportMismatches };
  if (command.length > 0) {
    const { recordCommand } = await import("./record-command");
    return recordCommand({ command, upstream, port: port ?? 0, logging, checkFlags: options });
  }
  if (!upstream)
    throw new Error("give the command that runs your agent after --, or --upstream URL for an agent that you start yourself.");
  refuseCheckOptions(parsed);
  const { recordUntilStopped } = await import("./recorder");
  await recordUntilStopped(upstream, port ?? PORT_WITHOUT_COMMAND, logging);
}

export function registerRecord(program: Command): void {
  const command = program
    .command("record")
    .description("log an agent's real API calls through a local proxy; given its command, run it and check the calls")
    .usage("[options] [-- command...]")
    .argument("[command...]", "the command that runs the agent; without one, the proxy serves until Ctrl-C")
    .option(
      "--upstream <url>",
      "the API or gateway to forward calls to (default with a command: the address in its environment, else the Claude API)",
    )
    .addOption(
      new Option(
        "--port <number>",
        `port to listen on; 0 takes a free one (default: 0 with a command, else ${PORT_WITHOUT_COMMAND})`,
      ).argParser(parsePort),
    )
    .option("--out <file>", "the log file to append to", "prefixscope-log.jsonl")
    .option("--url <url>", "also send each call to this dashboard; in team mode it needs PREFIXSCOPE_TOKEN")
    .addOption(createTagOption())
    .option(
      "--report-mismatches",
      "add the beta that makes the API report thinking blocks which no longer match their conversation",
      false,
    )
    .optionsGroup("Options of check, with a command:");
  addCheckOptions(command)
    .addHelpText(
      "after",
      "\nExit status with a command: 0 if it succeeded and its calls pass the check, 1 if not, 2 if no call was recorded or for another error.",
    )
    .action(runRecord);
}
