import { readFileSync } from "node:fs";
import { z } from "zod";
import { EFFORTS } from "./api-terms";
import { REFUSALS } from "./model-table";
import { BUILT_IN_MODELS, getModelRules, isKnownModel, type ModelTable } from "./models";

const price = z.strictObject({
  input: z.number().nonnegative(),
  cacheRead: z.number().nonnegative(),
  output: z.number().nonnegative(),
});

const entry = z
  .strictObject({
    like: z.string(),
    aliases: z.array(z.string()),
    check: z.enum(["always", "newer_accounts", "none"]),
    legacy: z.boolean(),
    tiedToAccount: z.boolean(),
    defaultEffort: z.enum(EFFORTS),
    reads: z.array(z.string()),
    systemMessages: z.boolean(),
    perMessageEffort: z.enum(["everywhere", "not_on_bedrock", "none"]),
    onDemandCompaction: z.boolean(),
    keepsThinking: z.boolean(),
    regionalPremium: z.boolean(),
    refuses: z.array(z.enum(REFUSALS)),
    bindingNeedsAdaptive: z.boolean(),
    progressInThinking: z.boolean(),
    fallbackTargets: z.array(z.string()).nullable(),
    cacheMinimum: z.number().positive().nullable(),
    bedrockCacheMinimum: z.number().positive().nullable(),
    price: price.nullable(),
    longPrompt: z.strictObject({ aboveTokens: z.number().positive(), price }).nullable(),
    caveat: z.string().nullable(),
  })
  .partial();

const modelFile = z.strictObject({ models: z.record(z.string(), entry) });

/**
 * Reads the file that `PREFIXSCOPE_MODELS` names, and returns the built-in table with its entries applied. An entry overrides
 * fields of the model with the same id or, with `like`, starts as a copy of that other model.
 */
export function readModelFile(path: string): ModelTable {
  try {
    const { models } = modelFile.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
    const table = { rules: new Map(BUILT_IN_MODELS.rules), aliases: new Map<string, string>() };
    for (const [id, { like, aliases = [], ...rules }] of Object.entries(models)) {
      const copied = getModelRules(table, like ?? id);
      if (like !== undefined && !isKnownModel(copied)) throw new Error(`${id} is like ${like}, which is not in the table`);
      table.rules.set(id, { ...copied, ...rules });
      for (const alias of aliases) table.aliases.set(alias, id);
    }
    return table;
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : (error as Error).message;
    throw new Error(`Cannot use the model file ${path} (PREFIXSCOPE_MODELS): ${reason}`);
  }
}
