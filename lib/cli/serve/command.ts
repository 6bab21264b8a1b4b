import { type Command, Option } from "commander";
import { createDataOption, parsePort, type ServeOptions } from "../shared/options";

export function registerServe(program: Command): void {
  program
    .command("serve")
    .description("run the dashboard")
    .addOption(
      new Option("--port <number>", "port to listen on; 0 picks a free port").env("PORT").default(3000).argParser(parsePort),
    )
    .option("--host <address>", "address to listen on; an address that other machines can reach needs --team", "127.0.0.1")
    .addOption(createDataOption())
    .option("--team", "require sign-in", false)
    .addOption(new Option("--dev", "compile pages as they change").default(false).hideHelp())
    .action(async (options: ServeOptions) => {
      // React and Next read these once, as they load. So the launcher is imported only afterwards.
      Object.assign(process.env, { NODE_ENV: options.dev ? "development" : "production", NEXT_TELEMETRY_DISABLED: "1" });
      const { launch } = await import("./launcher");
      await launch(options);
    });
}
