import { type Cause, CAUSES as RULES } from "@/lib/causes/causes";

/** The registry of causes, narrowed to the fields that are plain data. A cause's other fields are functions of the analysis. */
export const CAUSES: Record<Cause, Pick<(typeof RULES)[Cause], "title" | "severity" | "quotes" | "arisesIn">> = RULES;
