import { hashOf } from "@/lib/model/content-store";
import type { SampleBlock, SampleRequest } from "./messages";

/**
 * Plays the API for the samples: the check on thinking blocks and the prompt cache. It shares no code with the engine,
 * so the engine's agreement with its reports is a real test.
 */

/** Whose blocks each of the samples' models can read, beside its own. */
const ALSO_READS: Record<string, string[]> = { "claude-opus-5-5": ["claude-sonnet-5-5"] };
const RUNS_NO_CHECK = "claude-opus-5";
const CACHE_LIFETIME_MS = 5 * 60_000;

interface Binding {
  model: string;
  prefix: string;
  predecessor: string | null;
  tokens: number;
}

interface Transformation {
  type: "thinking_dropped" | "thinking_mismatch_allowed";
  path: string;
  reason: "prefix_binding_mismatch" | "model_binding_mismatch";
}

interface Inspection {
  transformations: Transformation[];
  prefix: string;
  lastInChain: string | null;
  /** What the model reads, as a running hash and token count after the tools, the system prompt and each block. */
  prompt: { hash: string; tokens: number }[];
}

export function tokensOf(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / 3);
}

export class SimulatedApi {
  private readonly bindings = new Map<string, Binding>();
  private readonly cachedAt = new Map<string, number>();

  inspect({ model, onMismatch, system, tools, messages }: SampleRequest): Inspection {
    const seen: Inspection = {
      transformations: [],
      prefix: hashOf(JSON.stringify([system, tools])),
      lastInChain: null,
      prompt: [],
    };
    const feed = (part: unknown, tokens = tokensOf(part)): void => {
      const last = seen.prompt.at(-1) ?? { hash: model, tokens: 0 };
      seen.prompt.push({ hash: hashOf(last.hash + JSON.stringify(part)), tokens: last.tokens + tokens });
    };
    feed(tools);
    feed(system);

    for (const [messageIndex, { content }] of messages.entries()) {
      for (const [blockIndex, block] of content.entries()) {
        if (block.type !== "thinking") {
          seen.prefix = hashOf(seen.prefix + JSON.stringify(block));
          feed(block);
          continue;
        }
        const path = `messages.${messageIndex}.content.${blockIndex}`;
        const binding = this.bindings.get(block.signature);
        if (!binding) throw new Error(`The sample replays a block at ${path} that it never got.`);
        const readable = binding.model === model || ALSO_READS[model]?.includes(binding.model);
        const holds = binding.prefix === seen.prefix && (seen.lastInChain === null || seen.lastInChain === binding.predecessor);
        const fails = readable && !holds && model !== RUNS_NO_CHECK;
        const leavesChain = fails && onMismatch !== null;

        if (!readable) seen.transformations.push({ type: "thinking_dropped", path, reason: "model_binding_mismatch" });
        if (fails) {
          const type = leavesChain ? "thinking_dropped" : "thinking_mismatch_allowed";
          seen.transformations.push({ type, path, reason: "prefix_binding_mismatch" });
        }
        if (!leavesChain) seen.lastInChain = block.signature;
        if (readable && !leavesChain) feed(block.signature, binding.tokens);
      }
    }
    return seen;
  }

  /** Binds a reply's thinking block, which is always its first, to the request that produced it. */
  sign(model: string, { prefix, lastInChain }: Inspection, block: SampleBlock | undefined, tokens: number): void {
    if (block?.type === "thinking") this.bindings.set(block.signature, { model, prefix, predecessor: lastInChain, tokens });
  }

  /** The samples put a cache breakpoint after the system prompt and another at the end. */
  useCache({ prompt }: Inspection, now: number): { read: number; written: number } {
    const hit = prompt.findLast(({ hash }) => now - (this.cachedAt.get(hash) ?? 0) < CACHE_LIFETIME_MS);
    const end = prompt.at(-1);
    for (const point of [prompt[1], hit, end]) if (point) this.cachedAt.set(point.hash, now);
    return { read: hit?.tokens ?? 0, written: (end?.tokens ?? 0) - (hit?.tokens ?? 0) };
  }
}
