import { type Command, Option } from "commander";
import { parseBaseUrl } from "../shared/options";
import { createTagOption } from "../shared/tag-option";

interface UploadOptions {
  url: string;
  follow?: boolean;
  tag?: string[];
}

async function runUpload(paths: string[], options: UploadOptions): Promise<void> {
  const { Dashboard } = await import("./dashboard");
  const dashboard = new Dashboard(parseBaseUrl("--url", options.url), options.tag);
  if (!options.follow) return dashboard.uploadPaths(paths);
  const { followPaths } = await import("./follow");
  return followPaths(paths, dashboard);
}

export function registerUpload(program: Command): void {
  program
    .command("upload")
    .description("send logs to a dashboard and print the links to their sessions")
    .argument("<path...>", "log files or folders; - is standard input")
    .addOption(new Option("--url <url>", "the dashboard's address").env("PREFIXSCOPE_URL").default("http://127.0.0.1:3000"))
    .option("--follow", "keep sending what is added to the files or folders, until Ctrl-C")
    .addOption(createTagOption())
    .addHelpText("after", "\nFor a dashboard in team mode, set PREFIXSCOPE_TOKEN to an API token.")
    .action(runUpload);
}
