import { defineCacheFault } from "../rule";

export default defineCacheFault("cache_parallel_writes", {
  effect: "An entry can be read only once its writer's reply has begun, so calls that start together all pay for the write.",
  fix({ detail: { canPing } }) {
    const advice = "Send one call first, and the others when its reply starts.";
    if (!canPing) return { advice };
    return {
      advice: `${advice} Or warm the cache before them all with max_tokens 0, which has no output to wait or pay for.`,
      steps: [{ do: "warm_up" }],
    };
  },
});
