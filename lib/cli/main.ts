#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "@/package.json";
import { registerAdmin } from "./admin/command";
import { registerCheck } from "./check/command";
import { registerCompare } from "./compare/command";
import { registerRecord } from "./record/command";
import { registerRepair } from "./repair/command";
import { registerServe } from "./serve/command";
import { registerTest } from "./test/command";
import { registerUpload } from "./upload/command";

/** Exit status 1 is kept for a log with a break, so that scripts can tell it from a wrong call or a failure. */
const FAILED = 2;

const program = new Command("prefixscope").description(manifest.description).version(manifest.version).exitOverride();

registerServe(program);
registerAdmin(program);
registerCheck(program);
registerTest(program);
registerCompare(program);
registerRepair(program);
registerUpload(program);
registerRecord(program);

try {
  await program.parseAsync();
} catch (error) {
  // Commander has printed its own errors, and throws after --help too.
  if (!(error instanceof CommanderError)) console.error(`prefixscope: ${error instanceof Error ? error.message : error}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : FAILED;
}
