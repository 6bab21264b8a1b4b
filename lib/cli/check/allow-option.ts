import { InvalidArgumentError, Option } from "commander";
import { type Allowance, parseAllowance } from "@/lib/engine";

/** Parses one `--allow`, and adds its entries to those of any earlier `--allow`. */
function collectAllowances(list: string, earlier: Allowance[] = []): Allowance[] {
  try {
    return [...earlier, ...list.split(",").map(parseAllowance)];
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}

export function createAllowOption(): Option {
  return new Option(
    "--allow <cause[:kind]>",
    "do not fail for this cause, or for one kind of it, such as system_changed:date; repeat it, or separate with commas",
  ).argParser(collectAllowances);
}
