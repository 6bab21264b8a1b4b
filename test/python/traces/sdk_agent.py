"""A tool loop on Anthropic's SDK, with spans in OpenInference's conventions and OpenTelemetry's own exporter.

Usage: sdk_agent.py [date]
"""

import json
import os
import sys

import anthropic
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

TOOLS = [{"name": "look_up", "description": "Looks up.", "input_schema": {"type": "object", "properties": {}}}]

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_export_batch_size=2))
tracer = provider.get_tracer("openinference.instrumentation.anthropic")
client = anthropic.Anthropic(max_retries=0)


def create_message(**request):
    facts = {"openinference.span.kind": "LLM", "llm.model_name": request["model"], "llm.provider": "anthropic"}
    with tracer.start_as_current_span("messages.create") as span:
        span.set_attribute("input.value", json.dumps(request))
        span.set_attributes(facts)
        reply = client.messages.create(**request)
        span.set_attribute("output.value", reply.model_dump_json())
        return reply


messages = []
try:
    for turn in range(1, 6):
        day = 6 if "date" in sys.argv and turn > 3 else 5
        if not messages or messages[-1]["role"] == "assistant":
            messages.append({"role": "user", "content": f"Question {turn}."})
        system = f"You help with {os.environ['OTEL_SERVICE_NAME']}.\nToday is 2026-10-0{day}."
        reply = create_message(model="claude-fable-5-1", max_tokens=4000, system=system, tools=TOOLS, messages=messages)
        messages.append({"role": "assistant", "content": [block.to_dict() for block in reply.content]})
        calls = [block for block in reply.content if block.type == "tool_use"]
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": "Found: café, 設定, 🙂."} for call in calls]
        if results:
            messages.append({"role": "user", "content": results})
except anthropic.BadRequestError as error:
    print(error)
tracer.start_span("GET /cart").end()
provider.shutdown()
