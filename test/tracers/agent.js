import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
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

const messages = [];
try {
  for (let turn = 1; turn <= 4; turn++) {
    const system = `You help with ${process.env.OTEL_SERVICE_NAME}.\nToday is 2026-10-0${edit === "date" && turn > 2 ? 6 : 5}.`;
    messages.push({ role: "user", content: `Question ${turn}.` });
    messages.push(...(await (writer === "ai-sdk" ? askWithAiSdk : askWithSdk)(system, messages)));
  }
} catch (error) {
  console.log(error.message);
}
trace.getTracer("shop").startSpan("GET /cart").end();
await provider.shutdown();
