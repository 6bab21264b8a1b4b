import type { Command } from "commander";

/** In the small package, `scripts/bundle.js` puts this module in the place of `serve/command.ts` and `admin/command.ts`. */

function registerMissingCommand(program: Command, name: string, purpose: string): void {
  program
    .command(name)
    .description(`${purpose}; needs the full package, which is not installed`)
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() => {
      throw new Error(
        [
          `${name} needs the full package. This is the small one, which has no dashboard and no database.`,
          "In a clone of Prefixscope, run `npm run build` and then `npm pack`. Install the file that it writes in place of this package:",
          `  npm install --global ./prefixscope-${program.version()}.tgz`,
        ].join("\n"),
      );
    });
}

export function registerServe(program: Command): void {
  registerMissingCommand(program, "serve", "run the dashboard");
}

export function registerAdmin(program: Command): void {
  registerMissingCommand(program, "admin", "manage members and the database");
}
