import { type Command, Option } from "commander";
import { parseBaseUrl, parsePort } from "../shared/options";
import { createTagOption } from "../shared/tag-option";

interface RecordOptions {
  upstream: string;
  port: number;
  out: string;
  url?: string;
  tag?: string[];
  reportMismatches: boolean;
}

async function runRecord(options: RecordOptions): Promise<void> {
  const upstream = parseBaseUrl("--upstream", options.upstream);
  const dashboardUrl = options.url ? parseBaseUrl("--url", options.url) : null;
  const { port, out, tag: tags = [], reportMismatches } = options;
  const { record } = await import("./recorder");
  await record({ upstream, port, out, dashboardUrl, tags, reportMismatches });
}

export function registerRecord(program: Command): void {
  program
    .command("record")
    .description("log an agent's API calls, through a local proxy that forwards them unchanged")
    .requiredOption("--upstream <url>", "the API to forward calls to, such as https://api.anthropic.com")
    .addOption(new Option("--port <number>", "port to listen on; 0 takes a free one").default(8787).argParser(parsePort))
    .option("--out <file>", "the log file to append to", "prefixscope-log.jsonl")
    .option("--url <url>", "also send each call to this dashboard; in team mode it needs PREFIXSCOPE_TOKEN")
    .addOption(createTagOption())
    .option(
      "--report-mismatches",
      "add the beta that makes the API report thinking blocks which no longer match their conversation",
      false,
    )
    .action(runRecord);
}
