import type { Command } from "commander";
import { createIntegerParser } from "../shared/options";
import type { ConfirmOptions } from "./run-confirm";

const DEFAULT_LIMIT = 20;
const DEFAULT_TIMEOUT_SECONDS = 60;

const HELP = `
It sends one logged request for each kind of edit to <url>/v1/messages/count_tokens, with the key in ANTHROPIC_API_KEY. Token counting is free.
Exit status: 0 the API refuses every predicted block, or there is no break and no doubt, or this is a dry run; 1 it contradicts a prediction; 2 something is not settled, or the usage is wrong.`;

const parseCount = createIntegerParser(1, 999_999);

export function registerConfirm(program: Command): void {
  program
    .command("confirm")
    .description("ask the API's token counting whether it refuses the thinking blocks that are predicted to fail")
    .argument("<path...>", "log files or folders; - is standard input")
    .requiredOption("--upstream <url>", "the API's base address, such as https://api.anthropic.com; nothing goes anywhere else")
    .option("--dry-run", "say what would be sent, and send nothing")
    .option("--json", "print the result as JSON")
    .option("--conversation <id>", "ask only about this conversation, by its id in check --json")
    .option("--limit <n>", "send at most this many requests", parseCount, DEFAULT_LIMIT)
    .option("--timeout <seconds>", "wait this long for each answer", parseCount, DEFAULT_TIMEOUT_SECONDS)
    .addHelpText("after", HELP)
    .action(async (paths: string[], options: ConfirmOptions) => {
      // Loaded on demand, so that other commands start without the code for proxies and TLS.
      const { runConfirm } = await import("./run-confirm");
      await runConfirm(paths, options);
    });
}
