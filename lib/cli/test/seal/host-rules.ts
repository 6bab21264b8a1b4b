import { CLIENT_VARIABLES } from "../../shared/client-variables";
import { classifyHost, formatHostAndPort, type HostKind, type HostRule } from "../hooks/contract";

/** Decides which hosts are a model provider's. During a test, no call may reach one. */

/** A value of `--intercept` or `--let-through`. */
export interface NamedHost {
  host: string;
  /** Null for every port. */
  port: number | null;
}

/** A `*` stands for any text. A cloud's other services, such as storage, do not match. */
const PROVIDER_HOSTS = [
  "api.anthropic.com",
  "aws-external-anthropic.*.api.aws",
  "claude.googleapis.com",
  "*bedrock-runtime*.amazonaws.com",
  "*bedrock-runtime*.api.aws",
  "bedrock-mantle.*.api.aws",
  "*aiplatform.googleapis.com",
  "aiplatform.*.rep.googleapis.com",
  "*.services.ai.azure.com",
  // Public gateways that serve Claude.
  "openrouter.ai",
  "ai-gateway.vercel.sh",
  "gateway.ai.cloudflare.com",
  "anthropic.helicone.ai",
  "ai-gateway.helicone.ai",
  "api.portkey.ai",
  "gateway.smith.langchain.com",
  // Other vendors, which an agent may fall back to when it gets a 400.
  "api.openai.com",
  "*.openai.azure.com",
  "generativelanguage.googleapis.com",
  "api.mistral.ai",
  "api.x.ai",
  "api.deepseek.com",
  "api.groq.com",
  "api.together.xyz",
  "api.fireworks.ai",
];

/** Paths that only a model serves: Claude on Bedrock and Vertex, and OpenAI's two shapes. Messages is known by its version header. */
export const MODEL_PATH_PATTERN =
  "/model/.*claude.*/(invoke|converse)|/publishers/anthropic/models/|/chat/completions$|/v1/responses$";

/** Reads `gateway.example`, `127.0.0.1:4000` or a whole URL. Returns null for anything else. */
export function parseNamedHost(text: string): NamedHost | null {
  const address = text.includes("://") ? text : `http://${text}`;
  if (!URL.canParse(address)) return null;
  const { hostname } = new URL(address);
  // `URL` drops a default port, so the port is read from the text.
  const port = /^\w+:\/\/[^/?#]*:(\d+)(?:[/?#]|$)/.exec(address)?.[1];
  return /^[\w.*[\]:-]+$/.test(hostname) ? { host: hostname, port: port ? Number(port) : null } : null;
}

function toRule({ host, port }: NamedHost, kind: HostKind): HostRule {
  const pattern = formatHostAndPort(host, port ?? "*")
    .replaceAll(".", "\\.")
    .replaceAll("*", ".*");
  return { pattern: `^${pattern}$`, kind };
}

/** The gateways that the environment names for Claude. The agent may have the same address in its code or in a `.env` file. */
function listConfiguredHosts(env: NodeJS.ProcessEnv): NamedHost[] {
  return CLIENT_VARIABLES.flatMap(({ name, protocol }) => {
    // A host that speaks OpenAI's shape, such as a Databricks workspace, can serve much else.
    if (protocol === "openai") return [];
    return parseNamedHost(env[name] ?? "") ?? [];
  });
}

export class HostRules {
  private readonly providerHosts: NamedHost[];
  /** The first rule that matches decides. */
  readonly rules: HostRule[];

  constructor(intercepted: NamedHost[], letThrough: NamedHost[], env: NodeJS.ProcessEnv) {
    const known = [...listConfiguredHosts(env), ...PROVIDER_HOSTS.map((host) => ({ host, port: null }))];
    this.providerHosts = [...intercepted, ...known];
    this.rules = [
      ...intercepted.map((host) => toRule(host, "provider")),
      ...letThrough.map((host) => toRule(host, "allowed")),
      ...known.map((host) => toRule(host, "provider")),
    ];
  }

  /** Keeps a port of the test itself reachable, even under `--intercept localhost`. */
  allowOwnPort(port: number): void {
    this.rules.unshift(toRule({ host: "localhost", port }, "allowed"));
  }

  classify(hostAndPort: string): HostKind | undefined {
    return classifyHost(this.rules, hostAndPort);
  }

  /** A `Host` header leaves out a default port, and does not say which. */
  isProviderHeader(hostHeader: string): boolean {
    const named = parseNamedHost(hostHeader);
    if (!named) return false;
    const ports = named.port === null ? [443, 80] : [named.port];
    return ports.some((port) => this.classify(formatHostAndPort(named.host, port)) === "provider");
  }

  /**
   * Whether an entry of `NO_PROXY` might let a client go round the proxy to a provider. Clients read entries in different ways, so
   * any entry in a provider's domain counts, and so does every wildcard and address range.
   */
  mayBypassProxy(entry: string): boolean {
    const named = parseNamedHost(entry.replace(/^\*?\./, ""));
    if (!named || /[*/]/.test(named.host) || entry.includes("/")) return true;
    const toDomain = ({ host }: NamedHost): string => formatHostAndPort(host, "").split(".").slice(-2).join(".");
    return this.providerHosts.some((provider) => toDomain(provider).endsWith(toDomain(named)));
  }
}
