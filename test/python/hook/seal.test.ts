import { expect, test } from "vitest";
import { OFFLINE_ENV } from "@/test/support/python";
import { scratch } from "@/test/support/scratch";
import { startStandIn } from "@/test/support/stand-in-provider";
import { runUnderTest } from "@/test/support/test-command";
import { pythonProgram } from "./program";

/** Every provider here is a stand-in on loopback. */

/** For each client, the definition of `post(body, url)`. */
const CLIENTS = {
  urllib: "post = post_with_urllib",
  requests: "import requests\ndef post(body, url): return requests.post(url, body, headers=HEADERS).content",
  httpx: "import httpx\ndef post(body, url): return httpx.post(url, content=body, headers=HEADERS).content",
  "httpx2, asynchronous": `import asyncio, httpx2
async def send(body, url):
    async with httpx2.AsyncClient() as client: return (await client.post(url, content=body, headers=HEADERS)).content
def post(body, url): return asyncio.run(send(body, url))`,
  aiohttp: `import asyncio, aiohttp
async def send(body, url):
    async with aiohttp.ClientSession(trust_env=True, headers=HEADERS) as session, session.post(url, data=body) as reply: return await reply.read()
def post(body, url): return asyncio.run(send(body, url))`,
};

test.each(Object.keys(CLIENTS))("%s goes to the simulator for a provider, and reaches other services", async (client) => {
  const [provider, weather, gateway] = [await startStandIn(), await startStandIn(), await startStandIn()];
  const program = pythonProgram([
    CLIENTS[client],
    `converse(post=lambda body: post(body, "http://${provider.host}/team/v1/messages"))`,
    `converse(post=lambda body: post(body, "https://${provider.host}/v1/messages?beta=true"))`,
    `try: post(b"{}", "${gateway.url}/v1/messages")\nexcept OSError as error: print(error)`,
    `HEADERS.clear(); print(post(b"Oslo", "${weather.url}/now"))`,
  ]);
  const { code, stdout, output } = await runUnderTest(["--intercept", provider.host], program);
  expect(stdout, output).toContain("prefixscope test refused a call");
  expect(stdout).toContain("b'sunny'");
  expect(stdout).toContain("6 requests in 2 conversations");
  expect(stdout).toContain(`Failed: the agent tried to call a model at ${gateway.host} (localhost). The test refused 1 call,`);
  expect([code, provider.seen.connections, gateway.seen.connections]).toEqual([1, 0, 0]);
});

const sdkAgent = (client: string) => `import anthropic
client, messages = ${client}, []
for _ in range(3):
    messages.append({"role": "user", "content": "Go on."})
    with client.messages.stream(model="claude-fable-5-1", max_tokens=99, messages=messages) as stream:
        messages.append({"role": "assistant", "content": stream.get_final_message().content})`;

const LITELLM_AGENT = `import asyncio, litellm
async def main():
    messages = []
    for _ in range(3):
        messages.append({"role": "user", "content": "Go on."})
        reply = await litellm.anthropic.messages.acreate(model="anthropic/claude-fable-5-1", max_tokens=99, messages=messages, api_base=URL)
        messages.append({"role": "assistant", "content": reply["content"]})
asyncio.run(main())`;

const BOTO3_AGENT = `import boto3
client = boto3.client("bedrock-runtime", region_name="us-east-1", endpoint_url=URL)
def post(body):
    body = {**json.loads(body), "anthropic_version": "bedrock-2023-05-31"}
    return client.invoke_model(modelId="us.anthropic." + body.pop("model"), body=json.dumps(body))["body"].read()
converse(post=post)`;

test.each([
  ["the SDK", "current", sdkAgent("anthropic.Anthropic(base_url=URL)")],
  ["the SDK", "older", sdkAgent("anthropic.Anthropic(base_url=URL)")],
  [
    "the SDK's Bedrock client with keys in the code",
    "current",
    sdkAgent('anthropic.AnthropicBedrock(base_url=URL, aws_access_key="a", aws_secret_key="b", aws_region="us-east-1")'),
  ],
  ["LiteLLM", "current", LITELLM_AGENT],
  ["boto3 with no credentials", "older", BOTO3_AGENT],
] as const)("%s (%s) goes to the simulator in place of the address in its code", async (_, environment, agent) => {
  const provider = await startStandIn();
  const program = pythonProgram([`URL = "https://${provider.host}"`, agent], environment);
  const { code, output } = await runUnderTest(["--intercept", provider.host], program, OFFLINE_ENV);
  expect([code, provider.seen.connections], output).toEqual([0, 0]);
});

test("a Foundry client can be made with a resource in the code", async () => {
  const program = pythonProgram(['import anthropic; anthropic.AnthropicFoundry(resource="team", api_key="dummy")', "converse()"]);
  const { code, output } = await runUnderTest([], program);
  expect(code, output).toBe(0);
});

test.each([
  ["a bare socket", (port) => `import socket\ntry: socket.socket().connect(("127.0.0.1", ${port}))\nexcept OSError: pass`],
  [
    "a name that is resolved first",
    (port) => `import socket\ntry: socket.create_connection(("localhost", ${port}))\nexcept OSError: pass`,
  ],
  [
    "a Python that ignores its environment's hooks",
    (port) =>
      `import subprocess; subprocess.run([sys.executable, "-I", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:${port}')"], env={})`,
  ],
])("%s is refused, and fails the run", async (_, writeAttempt) => {
  const provider = await startStandIn();
  const program = pythonProgram(["converse()", writeAttempt(provider.server.address().port)]);
  const { code, stdout } = await runUnderTest(["--intercept", provider.host], program);
  expect(stdout).toContain(`Failed: the agent tried to call a model at ${provider.host}`);
  expect([code, provider.seen.connections]).toEqual([1, 0]);
});

test.each([
  ["the environment", (program) => program, true],
  [
    "a launcher that replaces itself",
    (program, folder) =>
      pythonProgram(`os.environ["PYTHONPATH"] = ${JSON.stringify(folder)}; os.execv(sys.executable, ${JSON.stringify(program)})`),
    false,
  ],
])("the agent's own sitecustomize from %s runs beside the hook", async (_, launch, isInEnvironment) => {
  const provider = await startStandIn();
  const folder = scratch({ "sitecustomize.py": "OWN = 'loaded'" })();
  const program = pythonProgram([
    "import sitecustomize; print(sitecustomize.OWN)",
    `converse(post=lambda body: post_with_urllib(body, "${provider.url}/v1/messages"))`,
  ]);
  const env = isInEnvironment ? { PYTHONPATH: folder } : {};
  const { code, output } = await runUnderTest(["--intercept", provider.host], launch(program, folder), env);
  expect(output).toMatch(/^loaded$/m);
  expect([code, provider.seen.connections]).toEqual([0, 0]);
});
