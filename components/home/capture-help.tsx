import type { ReactNode } from "react";
import { CodeBlock, Prose } from "@/components/ui/code-block";
import { Tab, TabList, TabPanel, Tabs } from "@/components/ui/tabs";
import { useInBrowser } from "@/components/ui/use-in-browser";

/** A placeholder in the snippets below, replaced by this server's address. */
const SERVER_URL = "PREFIXSCOPE_URL";

const EXPORTER = `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${SERVER_URL}/v1/traces`;
const WRAPPER = `import { capture } from "prefixscope/capture";\n\nconst { fetch, flush } = capture({ url: "${SERVER_URL}" });`;
const PYTHON_CAPTURE = `from prefixscope_capture import capture\n\ncapture(url="${SERVER_URL}")`;
const FLUSH = "// Before the process ends\nawait flush();";

const CAPTURE_METHODS: { name: string; steps: [text: string, code?: string][] }[] = [
  {
    name: "Claude Code",
    steps: [
      [
        "Drop your project's folder from `~/.claude/projects` here, or follow it while you work. From version 2.1.302 on, transcripts of Claude Code and the Agent SDK contain every turn's request, also for subagents.",
        `prefixscope upload --url ${SERVER_URL} --follow ~/.claude/projects/YOUR-PROJECT`,
      ],
    ],
  },
  {
    name: "OpenTelemetry",
    steps: [
      [
        "Point an OTLP/HTTP exporter, or your collector's `otlp_http` exporter, at this server. It reads the spans of OpenInference, OpenLLMetry, Logfire, Langfuse, the AI SDK, the Anthropic SDK, pydantic-ai, Strands and LiteLLM, and keeps only calls to Claude. Files of OTLP JSON or protobuf can be dropped here.",
        `${EXPORTER}\n# On a team server\nexport OTEL_EXPORTER_OTLP_TRACES_HEADERS="Authorization=Bearer%20YOUR_UPLOAD_TOKEN"`,
      ],
    ],
  },
  {
    name: "TypeScript",
    steps: [
      [
        "Wrap the Anthropic SDK's `fetch`, in production, serverless or on Bedrock. With `file` in place of `url`, it writes a log to drop here.",
        `${WRAPPER}\nconst client = new Anthropic({ fetch });\n${FLUSH}`,
      ],
      [
        "If you export traces, OpenInference's instrumentation has the whole request. The SDK's own spans, with content capture on, can show an edit but cannot prove that there is none.",
      ],
    ],
  },
  {
    name: "Python",
    steps: [
      ["Install the capture module from a clone of Prefixscope. It has no dependencies.", "pip install PATH-TO-CLONE/lib/python"],
      [
        "One call at start-up logs the process's calls through the Anthropic SDK, LiteLLM, LangChain or boto3. With `file` in place of `url`, it writes a log to drop here.",
        PYTHON_CAPTURE,
      ],
    ],
  },
  {
    name: "AI SDK",
    steps: [
      [
        "With its devtools, drop `.devtools/generations.json` here. With telemetry on, export its spans to this server. In version 7 register `LegacyOpenTelemetry`: the newer spans lack signatures, so they can show an edit but cannot prove that there is none.",
        EXPORTER,
      ],
    ],
  },
  {
    name: "LangChain",
    steps: [
      [
        "With Langfuse's handler, export its spans to this server too, or drop Langfuse's export of the generations here. Otherwise wrap `fetch` in TypeScript, or use the capture module in Python.",
        `${WRAPPER}\nconst model = new ChatAnthropic({ clientOptions: { fetch } });\n${FLUSH}`,
      ],
    ],
  },
  {
    name: "A gateway",
    steps: [
      [
        "Record the traffic on both sides of the gateway, and drop the two logs here together. Each call counts once, and the session shows what the gateway changed.",
        "# Point your agent at this recorder\nprefixscope record --upstream https://YOUR-GATEWAY --port 8787 --out client.jsonl\n# Point the gateway at this recorder\nprefixscope record --upstream https://api.anthropic.com --port 8788 --out upstream.jsonl",
      ],
    ],
  },
  {
    name: "Other logs",
    steps: [
      [
        "These are read as they are, also gzipped or zipped: HAR, test cassettes, LangSmith runs, LiteLLM logs, Bedrock invocation logs, claude-trace, claude-tap and Message Batches files.",
      ],
      [
        "Or write one line of JSON for each call. Only `request.body` is required; the response adds the cost and what the API reported.",
        '{"timestamp": "2026-10-05T09:00:00Z", "request": {"headers": {…}, "body": {…}}, "response": {"status": 200, "body": {…}}}',
      ],
    ],
  },
  {
    name: "No logs",
    steps: [
      [
        "Run any agent through the recorder, a proxy on your own machine. Then drop `agent.jsonl` here.",
        "prefixscope record --out agent.jsonl -- node agent.js   # or python agent.py",
      ],
      [
        "With no API key, run your agent or its tests against a simulated API, and drop `run.jsonl` here. Add `--call TOOL` for each tool that is safe to run.",
        "prefixscope test --out run.jsonl -- node agent.js   # or python agent.py",
      ],
    ],
  },
];

export function CaptureHelp(): ReactNode {
  const origin = useInBrowser() ? window.location.origin : SERVER_URL;
  return (
    <Tabs defaultValue="0">
      <p className="font-semibold">I use…</p>
      <TabList aria-label="I use" className="flex-wrap gap-0!">
        {[...CAPTURE_METHODS.entries()].map(([index, { name }]) => (
          <Tab key={name} value={String(index)} className="px-1.5!">
            {name}
          </Tab>
        ))}
      </TabList>
      {[...CAPTURE_METHODS.entries()].map(([index, { name, steps }]) => (
        <TabPanel key={name} value={String(index)} className="space-y-3 pt-3">
          {steps.map(([text, code]) => (
            <div key={text} className="space-y-2">
              <p>
                <Prose text={text} />
              </p>
              {code && <CodeBlock code={code.replaceAll(SERVER_URL, origin)} />}
            </div>
          ))}
        </TabPanel>
      ))}
    </Tabs>
  );
}
