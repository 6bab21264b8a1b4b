/** The API's own terms. These values are stored and appear in reports, so add new ones and never rename. */

/** The values of `output_config.effort`, lowest first. */
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** Who served a request. "other" is an unrecognised host, such as a gateway; "unknown" means that no host is logged. */
export type Platform = "anthropic" | "bedrock" | "vertex" | "foundry" | "other" | "unknown";

/** The three parts of a request that a thinking block is signed against. Together they are its prefix. */
export type Part = "system" | "tools" | "messages";
