import fc from "fast-check";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";
import { Agent, Transcript, text, tool } from "./conversation";
import { APPENDS, EDITS } from "./random-agent";

/**
 * Random traffic for the prompt cache's property tests: several conversations that take turns on one simulated API.
 *
 * A script is plain data, and playing it twice gives the same log. So a test can leave one move out, or give every marker
 * another lifetime, and see what the same traffic would have read then.
 */

export const FIRST_BYTE_MS = 2000;
export const THINKING_TOKENS = 100;

const SECOND = 1000;
const MINUTE = 60 * SECOND;
/** From one request's start to the next. A request in a burst starts before the previous reply begins. */
export const PAUSES = { burst: 100, short: 31 * SECOND, long: 3.1 * MINUTE, overMinutes: 7.3 * MINUTE, overHour: 71 * MINUTE };

const URLS = {
  anthropic: "https://api.anthropic.com/v1/messages",
  bedrock: "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages",
};
/** Their minimums are 512, 512, 1,024, 2,048 (4,096 on Bedrock) and 1,024 tokens. The last one forgets thinking. */
const MODELS = ["claude-fable-5-1", "claude-opus-5-5", "claude-opus-4-8", "claude-opus-4-7", "claude-sonnet-4-5"];
/** In tokens, roughly. */
const SYSTEM_SIZES = [100, 700, 1500, 5000];

const pick = (list, choice) => list[choice % list.length];
const takesSystemMessages = ({ body }) => MODELS.indexOf(body.model) <= 2;
const listMarkable = (messages) =>
  messages.flatMap(({ content, clear_at }) => (clear_at ? [] : content.filter(({ type }) => type !== "thinking")));

/** Where a client puts a marker: each returns the object that gets `cache_control`. They are in the order of the prompt. */
const PLACES = {
  firstTool: ({ tools }) => tools.find(({ input_schema }) => input_schema),
  lastTool: ({ tools }) => tools.findLast(({ input_schema, defer_loading }) => input_schema && !defer_loading),
  firstSystem: ({ system }) => system[0],
  lastSystem: ({ system }) => system.at(-1),
  opening: ({ messages }) => messages[0].content[0],
  previousTurn: ({ messages }) =>
    listMarkable(
      messages.slice(
        0,
        Math.max(
          0,
          messages.findLastIndex(({ role }) => role === "assistant"),
        ),
      ),
    ).at(-1),
  lastBlock: ({ messages }) => listMarkable(messages).at(-1),
  automatic: (body) => body,
};

/** Returns the body with markers at `places`. The first `hourMarkers` of them last an hour. */
function placeMarkers(unmarked, { places, hourMarkers }) {
  const body = structuredClone(unmarked);
  const owners = [...new Set(places.map((place) => PLACES[place](body)))].filter(Boolean);
  // The API refuses two lifetimes on the last block.
  const distinct = owners.filter((owner) => !owners.includes(body) || owner !== PLACES.lastBlock(body));
  for (const [index, owner] of distinct.entries())
    owner.cache_control = { type: "ephemeral", ...(index < hourMarkers && { ttl: "1h" }) };
  return body;
}

/** Moves that leave the cached prefix as it is. Each gets the agent and a number to choose with. */
export const HARMLESS_MOVES = {
  remind: APPENDS.remind,
  defer: APPENDS.defer,
  instruct: (agent, n) => takesSystemMessages(agent) && APPENDS.instruct(agent, n),
  remindForOneTurn: (agent) =>
    takesSystemMessages(agent) &&
    agent.messages.push({ role: "system", clear_at: "next_user_message", content: [text("Be quick.")] }),
  spellOutDefault: ({ body }) => (body.tool_choice ??= { type: "auto" }),
};

const WEB_SEARCH = { type: "web_search_20250305", name: "web_search" };

/** Moves that change a part of the prompt that was already sent. */
export const CACHE_EDITS = {
  date: ({ body, log }) => (body.system[1].text = `Today is day ${log.nextId("day")}.`),
  addTool: EDITS.addTool,
  opening: EDITS.opening,
  clearResult: EDITS.clearResult,
  input: EDITS.input,
  removeTurn: EDITS.removeTurn,
  strip: EDITS.strip,
  attach: APPENDS.attach,
  toolOrder: ({ body }) => body.tools.reverse(),
  schemaKeyOrder: ({ body }) => {
    const edited = body.tools.find(({ input_schema }) => input_schema);
    edited.input_schema = Object.fromEntries(Object.entries(edited.input_schema).reverse());
  },
  inputKeyOrder: ({ messages }, n) => {
    const call = pick(
      listMarkable(messages).filter(({ input }) => input),
      n,
    );
    if (call) call.input = Object.fromEntries(Object.entries(call.input).reverse());
  },
  webSearch: ({ body }) => {
    const others = body.tools.filter(({ name }) => name !== WEB_SEARCH.name);
    body.tools = others.length < body.tools.length ? others : [...others, { ...WEB_SEARCH }];
  },
  effort: ({ body }, n) => (body.output_config = { effort: pick(["low", "medium", "high"], n) }),
  serialTools: ({ body }) =>
    (body.tool_choice = { type: "auto", disable_parallel_tool_use: !body.tool_choice?.disable_parallel_tool_use }),
  speed: ({ body }) => (body.speed = body.speed === "fast" ? "standard" : "fast"),
  switchModel: (agent, n) => {
    if (takesSystemMessages(agent)) agent.body.model = pick(MODELS.slice(0, 3), n);
  },
};

const MOVES = { ...HARMLESS_MOVES, ...CACHE_EDITS, rewind: APPENDS.rewind };

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) })));

/** How a client marks a request. */
export const anyMarkers = fc.record({
  places: fc.oneof(
    fc.subarray(Object.keys(PLACES), { maxLength: 4 }),
    fc.constantFrom(["automatic"], ["lastSystem", "automatic"], ["firstSystem", "previousTurn", "lastBlock"]),
  ),
  hourMarkers: fc.constantFrom(0, 0, 1, 2, 4),
});

/**
 * Scripts of traffic. Each option narrows what may happen.
 *
 * A `client` holds one conversation at a time. Clients of the same `product` share their tools and first system block. With
 * `hasClock`, the second system block differs in each conversation. A step is one request: `calls` is how many tools its reply
 * calls, `markers` replaces the client's own for this request, and `restarts` begins a new conversation.
 */
export function trafficScripts({
  moves = Object.keys(MOVES),
  markers = anyMarkers,
  changesMarkers = true,
  pauses = { burst: 2, short: 8, long: 3, overMinutes: 2, overHour: 1 },
  calls = [0, 1, 1, 1, 2, 9, 10, 12],
  models = MODELS,
  platforms = ["anthropic", "anthropic", "bedrock"],
  systemSizes = SYSTEM_SIZES,
  clocks = [false, false, true],
} = {}) {
  const product = fc.record({
    model: fc.constantFrom(...models),
    platform: fc.constantFrom(...platforms),
    systemTokens: fc.constantFrom(...systemSizes),
    toolTokens: fc.constantFrom(10, 600),
  });
  const client = fc.record({ product: fc.nat(1), hasClock: fc.constantFrom(...clocks), markers });
  const move = fc.tuple(fc.constantFrom(...moves), fc.nat(30));
  const rarely = (arbitrary, otherwise) => fc.oneof({ weight: 3, arbitrary: fc.constant(otherwise) }, { weight: 1, arbitrary });
  const step = fc.record({
    client: fc.nat(2),
    pause: weighted(pauses),
    moves: rarely(fc.array(move, { minLength: 1, maxLength: 2 }), []),
    calls: fc.constantFrom(...calls),
    markers: changesMarkers ? rarely(fc.option(markers, { freq: 2 }), null) : fc.constant(null),
    restarts: rarely(fc.boolean(), false),
  });
  return fc.record({
    products: fc.array(product, { minLength: 1, maxLength: 2 }),
    clients: fc.array(client, { minLength: 1, maxLength: 3 }),
    steps: fc.array(step, { minLength: 2, maxLength: 16, size: "max" }),
  });
}

function startConversation({ products }, { product, hasClock }, log) {
  const { model, platform, systemTokens, toolTokens } = pick(products, product);
  const name = `product ${product % products.length}`;
  const description = `A tool of ${name}.${" Use it well.".repeat(toolTokens / 4)}`;
  const clock = hasClock ? ` The time is ${new Date(log.clock).toISOString()}.` : "";
  const body = {
    model,
    system: [text(`You are ${name}.${" Be careful.".repeat(systemTokens / 4)}`), text(`Today is day 0.${clock}`)],
    tools: [tool("read_file", { description }), tool("run_tests")],
    messages: [{ role: "user", content: [text(`Fix the refund bug in ${log.nextId("ticket")}.`)] }],
  };
  const agent = new Agent(body, log);
  agent.request = {
    url: URLS[platform],
    headers: { "anthropic-version": "2023-06-01", "anthropic-beta": Object.values(BETAS).join() },
  };
  return agent;
}

/** Sends a log's requests to a new simulator, in order of time, and returns the log with the simulator's responses. */
export function answerTraffic(records) {
  const api = new SimulatedApi(BUILT_IN_MODELS);
  const inOrder = records.toSorted((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp));
  return inOrder.map(({ response: { body: reply }, ...record }) => {
    const { url, body } = record.request;
    const platform = url === URLS.bedrock ? "bedrock" : "anthropic";
    const call = { body, betas: Object.values(BETAS), platform, at: Date.parse(record.timestamp), firstByteMs: FIRST_BYTE_MS };
    const response = api.respond(call, () => ({
      id: reply.id.replace("msg_", ""),
      content: reply.content,
      thinkingTokens: THINKING_TOKENS,
    }));
    if (response.status !== 200) throw new Error(`The simulator refused the traffic: ${response.body.error.message}`);
    return { ...record, response };
  });
}

/** Plays a script against the simulator. Returns the log's records, one for each step. */
export function playTraffic(script) {
  const log = new Transcript();
  const agents = new Map();
  let now = log.clock;
  for (const step of script.steps) {
    const client = pick(script.clients, step.client);
    const previous = agents.get(client);
    now += PAUSES[step.pause];
    // A conversation cannot go on before its last reply has arrived.
    if (previous && !step.restarts) now = Math.max(now, previous.sentAt + PAUSES.short);
    log.clock = now;
    const agent = previous && !step.restarts ? previous.agent : startConversation(script, client, log);
    agents.set(client, { agent, sentAt: now });

    for (const [name, choice] of step.moves) MOVES[name](agent, choice);
    const body = placeMarkers(agent.body, step.markers ?? client.markers);
    const toolCalls = Array.from({ length: step.calls }, () => agent.call());
    agent.turn({ content: [agent.thinking(), ...(step.calls > 0 ? toolCalls : [text(`Done with ${log.nextId("step")}.`)])] });
    const record = log.records.at(-1);
    record.timestamp = new Date(now).toISOString();
    record.request.body = body;
    for (const block of agent.messages.at(-1).content) if (block.content) block.content = block.content.trim();
  }
  return answerTraffic(log.records);
}
