import { type Command, Option } from "commander";
import { baseAddress, parsePort } from "../shared/options";
import { tagOption } from "../shared/tag-option";

interface RecordOptions {
  upstream: string;
  port: number;
  out: string;
  url?: string;
  tag?: string[];
  reportMismatches: boolean;
}

export function registerRecord(program: Command): void {
  program
    .command("record")
    .description("capture a log: a local proxy that passes calls on unchanged")
    .requiredOption("--upstream <url>", "where the calls go, such as https://api.anthropic.com")
    .addOption(new Option("--port <number>", "port to listen on; 0 takes a free one").default(8787).argParser(parsePort))
    .option("--out <file>", "the log to append to", "prefixscope-log.jsonl")
    .option("--url <url>", "also send each call to this dashboard; a team server needs PREFIXSCOPE_TOKEN")
    .addOption(tagOption())
    .option("--report-mismatches", "add the beta with which the API reports mismatched blocks", false)
    .action(async ({ upstream, url, tag: tags = [], ...options }: RecordOptions) => {
      const addresses = { upstream: baseAddress("--upstream", upstream), url: url ? baseAddress("--url", url) : null };
      await (await import("./recorder")).record({ ...options, ...addresses, tags });
    });
}
