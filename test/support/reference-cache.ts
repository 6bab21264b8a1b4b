/**
 * The prompt cache's usage for a complete log, computed the slow and obvious way: spell out every prefix, and search a list of
 * entries. It shares no code with the simulator or the engine. It counts tokens as the simulator does, three characters each,
 * and expects every request in one spelling: content as lists of blocks, and no white space around text.
 */

const MINUTE = 60_000;
const LIFETIMES = { "5m": 5 * MINUTE, "1h": 60 * MINUTE };
const MODELS = {
  "claude-fable-5-1": { minimum: 512, effort: "high", thinking: "adaptive" },
  "claude-opus-5-5": { minimum: 512, effort: "medium", thinking: "adaptive" },
  "claude-opus-4-8": { minimum: 1024, effort: "high", thinking: "disabled" },
  "claude-opus-4-7": { minimum: 2048, onBedrock: 4096, effort: "high", thinking: "disabled" },
  "claude-sonnet-4-5": { minimum: 1024, effort: "high", thinking: "disabled", forgetsThinking: true },
};

const spell = (value) => JSON.stringify(value, (key, member) => (key === "cache_control" ? undefined : member));
const count = (value) => Math.ceil(spell(value).length / 3);
const markerOf = (part) => (part.cache_control ? (part.cache_control.ttl ?? "5m") : null);
const isWebTool = (tool) => tool.type?.startsWith("web_");

/** The blocks of the messages that the model reads. A system-role message is one block. */
function listBlocks({ model, messages }, droppedPaths) {
  const lastInput = messages.findLastIndex(
    ({ role, content }) => role === "user" && content.some(({ type }) => type !== "tool_result"),
  );
  return messages.flatMap((message, at) => {
    if (message.role === "system")
      return message.clear_at ? [] : { ...message, cache_control: message.content.at(-1).cache_control };
    const isForgotten = MODELS[model].forgetsThinking && at < lastInput;
    const isLost = (index) => isForgotten || droppedPaths.includes(`messages.${at}.content.${index}`);
    return message.content.filter(({ type }, index) => type !== "thinking" || !isLost(index));
  });
}

/** Every place at which an entry could end, with the whole text and size of the prompt up to there. */
function listPrefixes(body, onBedrock, droppedPaths, thinkingTokens) {
  const prefixes = [];
  let text = `${onBedrock} ${body.model}`;
  const add = (part, tokens) => {
    text += spell(part);
    const last = prefixes.at(-1);
    const sharesPosition = !onBedrock && /^tool_(use|result)$/.test(part.type) && last?.type === part.type;
    prefixes.push({
      text,
      tokens,
      type: part.type,
      marker: markerOf(part),
      position: (last?.position ?? 0) + (sharesPosition ? 0 : 1),
    });
  };

  const loaded = body.tools.filter((tool) => !tool.defer_loading);
  const tools = [...loaded.filter((tool) => !isWebTool(tool)), ...loaded.filter(isWebTool)];
  const addTool = (tool) => add(tool, count(tools.slice(0, tools.indexOf(tool) + 1)));
  tools.filter((tool) => !isWebTool(tool)).forEach(addTool);
  text += body.speed ?? "standard";
  tools.filter(isWebTool).forEach(addTool);
  let system = "";
  for (const block of body.system) {
    system += block.text;
    add(block, count(tools) + count(system));
  }

  const defaults = MODELS[body.model];
  const blocks = listBlocks(body, droppedPaths);
  text += spell([
    body.tool_choice?.type ?? "auto",
    body.tool_choice?.disable_parallel_tool_use ?? false,
    blocks.some(({ type }) => type === "image"),
    body.thinking?.type ?? defaults.thinking,
    body.output_config?.effort ?? defaults.effort,
  ]);
  for (const block of blocks) {
    const counted = block.type === "image" ? { ...block, source: "x".repeat(1600 * 3) } : block;
    add(block, prefixes.at(-1).tokens + (block.type === "thinking" ? thinkingTokens : count(counted)));
  }
  if (body.cache_control) prefixes.findLast(({ type }) => type !== "thinking").marker = markerOf(body);
  return prefixes;
}

/** Each reply begins `firstByteMs` after its request, and each thinking block has `thinkingTokens`. */
export function referenceCacheUsage(records, { firstByteMs, thinkingTokens }) {
  const entries = [];
  return records.map(({ timestamp, request: { url, body }, response }) => {
    const now = Date.parse(timestamp);
    const onBedrock = url.includes("bedrock");
    const droppedPaths = response.body.input_transformations.map(({ path }) => path);
    const prefixes = listPrefixes(body, onBedrock, droppedPaths, thinkingTokens);
    const minimum = (onBedrock && MODELS[body.model].onBedrock) || MODELS[body.model].minimum;
    const markers = prefixes.filter(({ marker, tokens }) => marker && tokens >= minimum);
    const liveEntryAt = ({ text }) =>
      entries.find((entry) => entry.text === text && now - entry.usedAt <= LIFETIMES[entry.lifetime]);

    const hit = prefixes.findLast((prefix) => {
      const entry = liveEntryAt(prefix);
      const isFound = markers.some(({ tokens, position }) => tokens >= prefix.tokens && position - prefix.position <= 19);
      const precedesHourMarker = markers.some(({ marker, tokens }) => marker === "1h" && tokens > prefix.tokens);
      return entry && isFound && entry.readableAt <= now && !(entry.lifetime === "5m" && precedesHourMarker);
    });
    const a = hit?.tokens ?? 0;
    const b = markers.findLast(({ marker, tokens }) => marker === "1h" && tokens > a)?.tokens ?? a;
    const c = markers.at(-1)?.tokens ?? 0;

    if (hit) liveEntryAt(hit).usedAt = now;
    for (const marked of markers) {
      const entry = liveEntryAt(marked);
      if (entry) entry.usedAt = now;
      else entries.push({ text: marked.text, lifetime: marked.marker, usedAt: now, readableAt: now + firstByteMs });
      if (entry && marked.marker === "1h" && marked.tokens > a) entry.lifetime = "1h";
    }
    return { read: a, writtenForHour: b - a, writtenForMinutes: c - b };
  });
}
