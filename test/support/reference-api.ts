/**
 * The verdicts of a complete log, computed the slow and obvious way: sign each block with its whole prefix and its predecessor,
 * and compare when it comes back. It knows every signature, so it never says "unknown". It shares no code with the engine.
 */

const ALSO_READS = {
  "claude-fable-5-1": ["claude-opus-5-5", "claude-opus-5"],
  "claude-opus-5-5": ["claude-opus-5"],
};
/** Of the models in the tests, those named 5.x verify prefixes. */
const verifiesPrefix = (model) => /-5-\d$/.test(model);

export const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

export function referenceVerdicts(records) {
  const signed = new Map();
  return records.map(({ request: { body }, response }) => {
    const letThrough = !body.thinking?.block_binding && verifiesPrefix(body.model) && response?.status === 200;
    let prefix = JSON.stringify([body.system, body.tools?.filter((tool) => !tool.defer_loading) ?? []]);
    let predecessor = null;
    const verdicts = [];

    const walk = (message, onThinking) => {
      if (message.role === "system") prefix += JSON.stringify(message);
      for (const block of message.role === "system" ? [] : blocksOf(message.content)) {
        if (block.type === "thinking") onThinking(block.signature);
        else if (block.text?.trim() !== "") prefix += message.role + JSON.stringify(block);
      }
    };
    for (const message of body.messages) {
      walk(message, (signature) => {
        const then = signed.get(signature);
        if (!then || !signature) return verdicts.push("bad_signature");
        const same = then.prefix === prefix && (predecessor === null || predecessor === then.predecessor);
        const mismatch = verifiesPrefix(body.model) && verifiesPrefix(then.model) ? "prefix_mismatch" : "unchecked_mismatch";
        const reads = then.model === body.model || ALSO_READS[body.model]?.includes(then.model);
        const verdict = !reads ? "model_mismatch" : same ? "valid" : mismatch;
        if (verdict !== "prefix_mismatch" || letThrough) predecessor = signature;
        return verdicts.push(verdict);
      });
    }
    if (response?.status === 200) {
      walk(response.body, (signature) => {
        signed.set(signature, { prefix, predecessor, model: body.model });
        predecessor = signature;
      });
    }
    return verdicts;
  });
}
