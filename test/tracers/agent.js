import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { AnthropicInstrumentation } from "@arizeai/openinference-instrumentation-anthropic";
import { trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { streamText } from "ai";

// A chat of four turns. The variables of OpenTelemetry say where its spans go, as in a team's own service.
const [writer, edit] = process.argv.slice(2);
const Exporter = process.env.OTEL_EXPORTER_OTLP_PROTOCOL === "http/json" ? JsonExporter : ProtobufExporter;
const provider = new NodeTracerProvider({
  resource: detectResources({ detectors: [envDetector] }),
  spanProcessors: [new BatchSpanProcessor(new Exporter(), { maxExportBatchSize: 2 })],
});
provider.register();
if (writer === "openinference") new AnthropicInstrumentation({ traceConfig: {} }).manuallyInstrument(Anthropic);

const model = "claude-fable-5-1";

async function askWithSdk(system, messages) {
  const reply = await new Anthropic().messages.create({ model, max_tokens: 1000, system, messages });
  return [{ role: "assistant", content: reply.content }];
}

async function askWithAiSdk(system, messages) {
  const anthropic = createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` });
  const result = streamText({ model: anthropic(model), system, messages, experimental_telemetry: { isEnabled: true } });
  await result.consumeStream();
  return (await result.response).messages;
}

/** The runner calls tools until the model answers, in a message thread of its own. */
async function askWithToolRunner(system, messages) {
  const lookUp = betaTool({
    name: "look_up",
    description: "Finds an order.",
    inputSchema: { type: "object" },
    run: () => "Found.",
  });
  const stream = process.env.STREAM === "true";
  const runner = new Anthropic().beta.messages.toolRunner({ model, max_tokens: 1000, system, messages, tools: [lookUp], stream });
  await runner.runUntilDone();
  return runner.params.messages.slice(messages.length);
}

const askWithoutTools = writer === "ai-sdk" ? askWithAiSdk : askWithSdk;
const ask = process.env.TOOL_RUNNER ? askWithToolRunner : askWithoutTools;

const messages = [];
try {
  for (let turn = 1; turn <= 4; turn++) {
    const system = `You help with ${process.env.OTEL_SERVICE_NAME}.\nToday is 2026-10-0${edit === "date" && turn > 2 ? 6 : 5}.`;
    messages.push({ role: "user", content: `Question ${turn}.` });
    messages.push(...(await ask(system, messages)));
  }
} catch (error) {
  console.log(error.message);
}
trace.getTracer("shop").startSpan("GET /cart").end();
await provider.shutdown();
