import type { Command } from "commander";
import { SKILL } from "./skill-text";

export function registerSkill(program: Command): void {
  program
    .command("skill")
    .description("print the SKILL.md that teaches a coding agent to find an edit, fix it and prove the fix")
    .addHelpText(
      "after",
      "\nSave it in a folder named prefixscope, where your agent looks for skills. For Claude Code:\n  mkdir -p .claude/skills/prefixscope && prefixscope skill > .claude/skills/prefixscope/SKILL.md",
    )
    .action(() => void process.stdout.write(SKILL));
}
