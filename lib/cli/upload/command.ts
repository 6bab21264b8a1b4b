import { type Command, Option } from "commander";
import { baseAddress } from "../shared/options";
import { tagOption } from "../shared/tag-option";

async function upload(paths: string[], options: { url: string; follow?: boolean; tag?: string[] }): Promise<void> {
  const { Dashboard } = await import("./dashboard");
  const dashboard = new Dashboard(baseAddress("--url", options.url), options.tag);
  if (options.follow) return (await import("./follow")).follow(paths, dashboard);
  await dashboard.uploadFiles(paths);
}

export function registerUpload(program: Command): void {
  program
    .command("upload")
    .description("send logs to a server and print their session links")
    .argument("<path...>", "log files or folders; - is standard input")
    .addOption(new Option("--url <url>", "the server's address").env("PREFIXSCOPE_URL").default("http://127.0.0.1:3000"))
    .option("--follow", "go on sending what is added to the files or folders, until Ctrl-C")
    .addOption(tagOption())
    .addHelpText("after", "\nA team server needs an API token in PREFIXSCOPE_TOKEN.")
    .action(upload);
}
