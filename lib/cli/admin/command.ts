import { existsSync } from "node:fs";
import { join } from "node:path";
import { Argument, type Command, Option } from "commander";
import { createDataOption } from "../shared/options";
import type { AdminActions } from "./actions";

const ROLES = ["admin", "member"];

async function run(command: Command, action: (actions: AdminActions) => Promise<string>): Promise<void> {
  const { withAdminActions } = await import("./actions");
  console.log(await withAdminActions(command.opts(), action));
}

async function copyDatabase({ data }: { data: string }): Promise<void> {
  const url = process.env.DATABASE_URL;
  if (!url) throw new Error("Set DATABASE_URL to the database to copy into.");
  if (!existsSync(join(data, "postgres")))
    throw new Error(`There is no embedded database in ${data}. Name its folder with --data.`);
  const { copyToServer } = await import("@/db/copy");
  await copyToServer(data, url);
  console.log("Copied. Start the server with this DATABASE_URL. The embedded database is unchanged.");
}

export function registerAdmin(program: Command): void {
  const admin = program
    .command("admin")
    .description("manage members and the database; with the embedded database, stop the server first");
  const addSubcommand = (usage: string, description: string): Command =>
    admin.command(usage).description(description).addOption(createDataOption());
  const createUrlOption = (): Option =>
    new Option("--url <url>", "the server's address, for the link").env("PUBLIC_URL").default("http://127.0.0.1:3000");

  addSubcommand("list", "list the members").action((_options, command) => run(command, (actions) => actions.list()));
  addSubcommand("invite <email>", "print a one-time link that lets this person join")
    .addOption(new Option("--role <role>", "the new member's role").choices(ROLES).default("member"))
    .addOption(createUrlOption())
    .action((email, { role, url }, command) => run(command, (actions) => actions.invite(email, role, url)));
  addSubcommand("set-role <email>", "change a member's role to admin or member")
    .addArgument(new Argument("<role>").choices(ROLES))
    .action((email, role, _options, command) => run(command, (actions) => actions.setRole(email, role)));
  addSubcommand("reset-password <email>", "clear a member's password, sign them out, and print a one-time link to set a new one")
    .addOption(createUrlOption())
    .action((email, { url }, command) => run(command, (actions) => actions.resetPassword(email, url)));
  addSubcommand("copy-database", "copy the embedded database into the empty one at DATABASE_URL").action(copyDatabase);

  addSubcommand("remove <email>", "remove a member with their sign-ins, API tokens and share links; their uploads stay").action(
    (email, _options, command) => run(command, (actions) => actions.remove(email)),
  );
}
