import type { ReactNode } from "react";
import { CodeBlock, Prose } from "@/components/ui/code-block";
import { Tab, TabList, TabPanel, Tabs } from "@/components/ui/tabs";

const WAYS = [
  {
    id: "record",
    name: "Any agent",
    text: "Start the recorder, a proxy on your own machine, and point your agent at it. Then drop `agent.jsonl` here.",
    code: "prefixscope record --upstream https://api.anthropic.com --port 8787 --out agent.jsonl\n\n# In the agent's shell\nexport ANTHROPIC_BASE_URL=http://127.0.0.1:8787",
  },
  {
    id: "test",
    name: "No API key",
    text: "Run your agent or its tests against a simulated API that signs and checks thinking. Then drop `run.jsonl` here. Add `--call TOOL` for each tool that is safe to run.",
    code: "prefixscope test --out run.jsonl -- node agent.js",
  },
  {
    id: "wrapper",
    name: "No proxy",
    text: "Wrap `fetch`, in production, serverless or on Bedrock. With `url` in place of `file`, it sends each call to this dashboard.",
    code: 'import { capture } from "prefixscope/capture";\n\nconst { fetch, flush } = capture({ file: "agent.jsonl" });\nconst client = new Anthropic({ fetch });\n// Before the process ends\nawait flush();',
  },
  {
    id: "claude-code",
    name: "Claude Code",
    text: "Its transcripts lack the requests as they were sent. Have it write them to a folder, then drop the folder here.",
    code: "CLAUDE_CODE_ENABLE_TELEMETRY=1 OTEL_LOG_RAW_API_BODIES=file:./api-bodies claude",
  },
  {
    id: "own",
    name: "Your own logging",
    text: "Write one line of JSON for each call. Only `request.body` is required; the response adds the cost and what the API reported.",
    code: '{"timestamp": "2026-10-05T09:00:00Z", "request": {"headers": {…}, "body": {…}}, "response": {"status": 200, "body": {…}}}',
  },
  {
    id: "existing",
    name: "Logs you have",
    text: "These are read as they are, also gzipped or zipped: HAR, VCR-style test cassettes, claude-trace, claude-tap, LiteLLM logs, Bedrock invocation logs and Message Batches files.",
    code: null,
  },
];

export function CaptureHelp(): ReactNode {
  return (
    <Tabs defaultValue="record">
      <TabList aria-label="Where the log comes from">
        {WAYS.map(({ id, name }) => (
          <Tab key={id} value={id}>
            {name}
          </Tab>
        ))}
      </TabList>
      {WAYS.map(({ id, text, code }) => (
        <TabPanel key={id} value={id} className="space-y-2 pt-3">
          <p>
            <Prose text={text} />
          </p>
          {code && <CodeBlock code={code} />}
        </TabPanel>
      ))}
    </Tabs>
  );
}
