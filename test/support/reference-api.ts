/**
 * The check as the API would run it, written the slow and obvious way for the logs of the random agent: sign each
 * block with its whole prefix and its predecessor, and compare. It shares no code with the engine.
 */

const READS = {
  "claude-fable-5-1": ["claude-fable-5-1", "claude-opus-5-5", "claude-opus-5"],
  "claude-opus-5-5": ["claude-opus-5-5", "claude-opus-5"],
  "claude-opus-5": ["claude-opus-5"],
};
const checks = (model) => model !== "claude-opus-5";

export function referenceVerdicts(records) {
  const signed = new Map();
  return records.map(({ request: { body }, response }) => {
    const letThrough = !body.thinking.block_binding && checks(body.model) && response?.status === 200;
    let prefix = JSON.stringify([body.system, body.tools.filter((tool) => !tool.defer_loading)]);
    let predecessor = null;
    const verdicts = [];

    const walk = (message, onThinking) => {
      if (message.role === "system") prefix += JSON.stringify(message);
      for (const block of message.role === "system" ? [] : message.content) {
        if (block.type === "thinking") onThinking(block.signature);
        else prefix += message.role + JSON.stringify(block);
      }
    };
    for (const message of body.messages) {
      walk(message, (signature) => {
        const then = signed.get(signature);
        const same = then.prefix === prefix && (predecessor === null || predecessor === then.predecessor);
        const mismatch = checks(body.model) && checks(then.model) ? "prefix_mismatch" : "unchecked_mismatch";
        const verdict = !READS[body.model].includes(then.model) ? "model_mismatch" : same ? "valid" : mismatch;
        verdicts.push(verdict);
        if (verdict !== "prefix_mismatch" || letThrough) predecessor = signature;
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
