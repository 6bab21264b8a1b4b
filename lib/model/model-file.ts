import { readFileSync } from "node:fs";
import { z } from "zod";
import { REFUSALS } from "./model-table";
import { defineAlias, defineModel, isKnownModel, rulesOf } from "./models";
import { EFFORTS } from "./vocabulary";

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
    refuses: z.array(z.enum(REFUSALS)),
    bindingNeedsAdaptive: z.boolean(),
    progressInThinking: z.boolean(),
    fallbackTargets: z.array(z.string()).nullable(),
    price: price.nullable(),
    longPrompt: z.strictObject({ aboveTokens: z.number().positive(), price }).nullable(),
    caveat: z.string().nullable(),
  })
  .partial();

const modelFile = z.strictObject({ models: z.record(z.string(), entry) });

/** Adds the operator's models and prices to the table. An entry changes the model of its name, or copies `like`. */
export function loadModelFile(path: string | undefined = process.env.PREFIXSCOPE_MODELS): void {
  if (!path) return;
  try {
    const { models } = modelFile.parse(JSON.parse(new TextDecoder().decode(readFileSync(path))));
    for (const [id, { like, aliases = [], ...rules }] of Object.entries(models)) {
      if (like !== undefined && !isKnownModel(like)) throw new Error(`${id} is like ${like}, which is not in the table`);
      defineModel(id, { ...rulesOf(like ?? id), ...rules });
      for (const alias of aliases) defineAlias(alias, id);
    }
  } catch (error) {
    const reason = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, " ") : (error as Error).message;
    throw new Error(`Cannot use the model file ${path} (PREFIXSCOPE_MODELS): ${reason}`);
  }
}
