import { expect, test } from "vitest";
import { findMarkedLine, runAndReadRecords } from "@/test/support/call-records";
import { findPython, OFFLINE_ENV } from "@/test/support/python";

const START = `import asyncio, concurrent.futures, json, os
URL = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
REQUEST = {"model": "claude-fable-5-1", "max_tokens": 99, "messages": [{"role": "user", "content": "Hello."}]}
CONVERSE = {"modelId": "us.anthropic.claude-fable-5-1", "messages": [{"role": "user", "content": [{"text": "Hello."}]}]}`;

/** For each client: its set-up, and expressions that each make one call from a coroutine. */
const CLIENTS = {
  "the SDK": [
    "import anthropic; client, async_client = anthropic.Anthropic(), anthropic.AsyncAnthropic()",
    "client.messages.create(**REQUEST)",
    "client.messages.stream(**REQUEST).__enter__().get_final_message()",
    "client.beta.messages.tool_runner(**REQUEST, tools=[]).until_done()",
    "await async_client.messages.create(**REQUEST)",
    "await (await async_client.messages.stream(**REQUEST).__aenter__()).get_final_message()",
    "await asyncio.gather(async_client.messages.create(**REQUEST))",
    "await asyncio.wait_for(async_client.messages.create(**REQUEST), 30)",
  ],
  boto3: [
    'import boto3; client = boto3.client("bedrock-runtime", region_name="us-east-1")',
    "client.converse(**CONVERSE)",
    "await asyncio.to_thread(client.converse, **CONVERSE)",
    "concurrent.futures.ThreadPoolExecutor().submit(client.converse, **CONVERSE).result()",
  ],
  LiteLLM: [
    'import litellm; REQUEST["model"] = "anthropic/claude-fable-5-1"',
    "litellm.completion(**REQUEST)",
    "await litellm.acompletion(**REQUEST)",
    "[chunk async for chunk in await litellm.acompletion(**REQUEST, stream=True)]",
  ],
  "requests and urllib": [
    "import requests, urllib.request",
    "requests.post(URL, json=REQUEST)",
    'urllib.request.urlopen(urllib.request.Request(URL, json.dumps(REQUEST).encode(), {"content-type": "application/json"}))',
  ],
};

test.each([
  ["the SDK", "current"],
  ["the SDK", "older"],
  ["boto3", "older"],
  ["LiteLLM", "current"],
  ["requests and urllib", "current"],
] as const)("the stack leads through %s (%s) to the agent's lines", async (client, environment) => {
  const [setUp, ...calls] = CLIENTS[client];
  const lines = calls.map((call, index) => `    ${call}  # CALL${index}`);
  const files = { "agent.py": [START, setUp, "async def ask():", ...lines, "asyncio.run(ask())  # OUTER"].join("\n") };
  const { records, stderr } = await runAndReadRecords(files, [findPython(environment), "agent.py"], { env: OFFLINE_ENV });
  const expected = calls.map((_, index) => [findMarkedLine(files, `CALL${index}`), findMarkedLine(files, "OUTER")]);
  expect(
    records.map(({ places }) => places),
    stderr,
  ).toEqual(expected);
  const others = records.flatMap(({ frames }) => frames).filter(({ file }) => !/site-packages|agent\.py$/.test(file));
  expect(others).toEqual([]);
});

const SUITE = `import unittest
from unittest import mock
import anthropic

async def talk(is_broken):
    messages = []
    for turn in range(2):
        messages.append({"role": "user", "content": "Go on."})
        reply = await client.messages.create(model="claude-fable-5-1", max_tokens=99, system=f"Mode {turn * is_broken}", messages=messages)
        messages.append({"role": "assistant", "content": reply.content})

class Desk(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        global client
        client = anthropic.AsyncAnthropic()
    async def test_a_greeting(self): await talk(False)
    async def test_change_of_mode(self):
        await talk(False)
        with mock.patch("builtins.open") as opened, mock.patch("os.write") as written:
            await talk(True)
        assert not opened.called and not written.called
    async def test_goodbye(self): await talk(False)
`;

test.each([
  ["pytest", "test_desk.py::Desk::test_change_of_mode"],
  ["unittest", "test_desk.Desk.test_change_of_mode"],
])("a finding has the name that %s gives its test, whose mocks see nothing of the record", async (runner, name) => {
  const { report, stderr } = await runAndReadRecords({ "test_desk.py": SUITE }, [findPython(), "-m", runner]);
  expect(stderr).toMatch(/3 passed|^OK$/m);
  expect(report.findings.map(({ testName }) => testName)).toEqual([name]);
});

test("a call goes on if its record cannot be written", async () => {
  const program = `${START}
import anthropic
calls = os.environ["PREFIXSCOPE_TEST_RUN"] + "/calls"
os.rmdir(calls)
print(anthropic.Anthropic().messages.create(**REQUEST).stop_reason)
os.mkdir(calls)`;
  const { records, stderr } = await runAndReadRecords({ "agent.py": program }, [findPython(), "agent.py"]);
  expect(stderr).toContain("end_turn");
  expect(records).toEqual([]);
});
