#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "@/package.json";
import { registerAdmin } from "./admin/command";
import { registerCheck } from "./check/command";
import { registerCompare } from "./compare/command";
import { registerConfirm } from "./confirm/command";
import { registerRecord } from "./record/command";
import { registerRepair } from "./repair/command";
import { registerServe } from "./serve/command";
import { registerSkill } from "./skill/command";
import { registerTest } from "./test/command";
import { registerUpload } from "./upload/command";

/**
 * The exit status for a usage error or any other error. Status 1 is reserved for a log that fails, so that scripts can tell the
 * two apart.
 */
const ERROR_EXIT_STATUS = 2;

const program = new Command("prefixscope").description(manifest.description).version(manifest.version).exitOverride();

registerServe(program);
registerAdmin(program);
registerCheck(program);
registerTest(program);
registerCompare(program);
registerConfirm(program);
registerRepair(program);
registerUpload(program);
registerRecord(program);
registerSkill(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has already printed its own errors. It also throws after --help and --version, with the exit code 0.
  if (!(error instanceof CommanderError)) console.error(`prefixscope: ${error instanceof Error ? error.message : error}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : ERROR_EXIT_STATUS;
}
