import type { Platform } from "@/lib/model/api-terms";

/** An environment variable from which a known client takes the address of its model provider. */
export interface ClientVariable {
  name: string;
  /** Whose rules apply at that address. `other` is a gateway. */
  platform: Exclude<Platform, "unknown">;
  /** What the client sends there: Messages, Bedrock's InvokeModel and Converse, Vertex's rawPredict, or chat completions. */
  protocol: "messages" | "bedrock" | "vertex" | "openai";
  /** What the client expects after the host. With `/v1`, the value is like `http://127.0.0.1:8787/v1`. */
  path: string;
  /** The clients that read the variable. */
  readers: string[];
}

const SDKS = "Anthropic's SDKs";
const CLAUDE_CODE = "Claude Code";
const LITELLM = "LiteLLM";
const OPENAI_CLIENT = { platform: "other", protocol: "openai", path: "/v1" } as const;

/**
 * Read from the source of anthropic 1.4 for Python, @anthropic-ai/sdk 1.25, LiteLLM 1.82, botocore, @langchain/anthropic 1.6 and
 * @ai-sdk/anthropic 4, and of openai 2.29 for Python. pydantic-ai and Strands build on Anthropic's SDK and boto3, and the Agent SDK runs Claude Code.
 */
export const CLIENT_VARIABLES: ClientVariable[] = [
  // The AI SDK expects `/v1` in this variable, unlike every other reader. Without it, the AI SDK posts to `/messages`.
  {
    name: "ANTHROPIC_BASE_URL",
    platform: "anthropic",
    protocol: "messages",
    path: "",
    readers: [SDKS, CLAUDE_CODE, "the AI SDK", "pydantic-ai", "LangChain", LITELLM],
  },
  // LangChain and LiteLLM each prefer a variable of their own to ANTHROPIC_BASE_URL.
  { name: "ANTHROPIC_API_URL", platform: "anthropic", protocol: "messages", path: "", readers: ["LangChain"] },
  // LiteLLM appends `/v1/messages`, unless the value ends in it or LITELLM_ANTHROPIC_DISABLE_URL_SUFFIX is true.
  { name: "ANTHROPIC_API_BASE", platform: "anthropic", protocol: "messages", path: "", readers: [LITELLM] },

  // The Claude API, as Anthropic runs it on AWS and on Google Cloud.
  { name: "ANTHROPIC_AWS_BASE_URL", platform: "anthropic", protocol: "messages", path: "", readers: [SDKS, CLAUDE_CODE] },
  {
    name: "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
    platform: "anthropic",
    protocol: "messages",
    path: "",
    readers: [SDKS, CLAUDE_CODE],
  },

  { name: "ANTHROPIC_BEDROCK_BASE_URL", platform: "bedrock", protocol: "bedrock", path: "", readers: [SDKS, CLAUDE_CODE] },
  // This one wins over AWS_ENDPOINT_URL and a profile's `endpoint_url`, but AWS_IGNORE_CONFIGURED_ENDPOINT_URLS turns it off.
  {
    name: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    platform: "bedrock",
    protocol: "bedrock",
    path: "",
    readers: ["boto3", "AWS's other SDKs", "Strands"],
  },
  { name: "AWS_BEDROCK_RUNTIME_ENDPOINT", platform: "bedrock", protocol: "bedrock", path: "", readers: [LITELLM] },
  {
    name: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    platform: "bedrock",
    protocol: "messages",
    path: "/anthropic",
    readers: [SDKS, CLAUDE_CODE],
  },
  { name: "BEDROCK_MANTLE_API_BASE", platform: "bedrock", protocol: "openai", path: "/v1", readers: [LITELLM] },

  { name: "ANTHROPIC_VERTEX_BASE_URL", platform: "vertex", protocol: "vertex", path: "/v1", readers: [SDKS, CLAUDE_CODE] },
  // LiteLLM takes this as the URL of one model, and appends only `:rawPredict`. The body names no model either.
  {
    name: "VERTEXAI_API_BASE",
    platform: "vertex",
    protocol: "vertex",
    path: "/v1/projects/PROJECT/locations/REGION/publishers/anthropic/models/MODEL",
    readers: [LITELLM],
  },

  // The SDKs refuse this variable beside a resource, whether that comes from ANTHROPIC_FOUNDRY_RESOURCE or from the code.
  {
    name: "ANTHROPIC_FOUNDRY_BASE_URL",
    platform: "foundry",
    protocol: "messages",
    path: "/anthropic",
    readers: [SDKS, CLAUDE_CODE],
  },
  // LiteLLM adds `/anthropic/v1/messages` to these two. It also sends its calls for Azure's other models there.
  { name: "AZURE_AI_API_BASE", platform: "foundry", protocol: "messages", path: "", readers: [LITELLM] },
  { name: "AZURE_API_BASE", platform: "foundry", protocol: "messages", path: "", readers: [LITELLM] },

  { name: "OPENROUTER_API_BASE", platform: "other", protocol: "openai", path: "/api/v1", readers: [LITELLM] },
  { name: "VERCEL_AI_GATEWAY_API_BASE", platform: "other", protocol: "openai", path: "/v1", readers: [LITELLM] },
  { name: "LITELLM_PROXY_API_BASE", platform: "other", protocol: "openai", path: "", readers: [LITELLM] },
  { name: "DATABRICKS_API_BASE", platform: "other", protocol: "openai", path: "/serving-endpoints", readers: [LITELLM] },
];

/**
 * The variables of clients made for OpenAI's API, which reach Claude only if the address is a gateway's. They also lead to services
 * such as embeddings, which the simulator does not serve. So `record` follows them, and `test` leaves them alone.
 */
export const OPENAI_CLIENT_VARIABLES: ClientVariable[] = [
  { name: "OPENAI_BASE_URL", ...OPENAI_CLIENT, readers: ["OpenAI's SDKs", "the AI SDK", LITELLM] },
  { name: "OPENAI_API_BASE", ...OPENAI_CLIENT, readers: ["LangChain", LITELLM] },
  { name: "OPENAI_LIKE_API_BASE", ...OPENAI_CLIENT, readers: [LITELLM] },
  { name: "OPENROUTER_BASE_URL", ...OPENAI_CLIENT, path: "/api/v1", readers: ["agents' own code, by convention"] },
];
