import { isAtOtherVendor } from "@/lib/capture/model-calls";
import { detectPlatform } from "@/lib/model/models";
import { isLoopback } from "@/lib/server/guard";
import { CLIENT_VARIABLES, type ClientVariable, OPENAI_CLIENT_VARIABLES } from "../shared/client-variables";
import { toSafeLine } from "../shared/terminal";
import type { FileSetting } from "./agent-settings";
import { type AssumedUpstream, CLAUDE_API, CLAUDE_API_ORIGIN, VERTEX } from "./assumed-upstreams";

/**
 * Decides which of a command's variables point at a proxy, and where each proxy forwards to.
 *
 * Problem: an agent can use several clients, each with its own variable, address and key. A proxy cannot tell from a call which
 * address it was meant for. So each upstream gets its own proxy, and only the scheme, host and port of a value are replaced.
 *
 * Example: with ANTHROPIC_API_BASE=https://gateway.example/claude/v1/messages, LiteLLM gets http://127.0.0.1:5001/claude/v1/messages,
 * and port 5001 forwards to gateway.example. The SDK gets ANTHROPIC_BASE_URL=http://127.0.0.1:5002, which leads to the Claude API.
 *
 * Invariant: a call goes where it would have gone without `record`, or where `--upstream` says. If that address is not known, or
 * the call would fail behind a proxy, its variable is left alone and the user is told.
 */

export interface PlanInputs {
  env: NodeJS.ProcessEnv;
  fileSettings: FileSetting[];
  /** The value of `--upstream`. */
  upstream: URL | null;
}

/** One proxy. */
export interface RecordedRoute {
  /** An origin such as `https://gateway.example`, or the provider to assume if nothing names an address. */
  upstream: string | AssumedUpstream;
  /** The variables to set, each with the address that it stands for. */
  addresses: Map<string, string>;
}

export interface RecordingPlan {
  /** The route of `--upstream` comes first, or else that of ANTHROPIC_BASE_URL. */
  routes: RecordedRoute[];
  /** The calls that will bypass the proxies, if the agent makes any, and how to record them. */
  notRecorded: string[];
  /** The variables whose own, different address `--upstream` has replaced. */
  replaced: string[];
}

export const CAPTURE_ADVICE = "log from inside the agent, with prefixscope_capture (Python) or prefixscope/capture (Node)";

const BASE_URL = "ANTHROPIC_BASE_URL";
const VERTEX_BASE_URL = "ANTHROPIC_VERTEX_BASE_URL";
const BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK";
/** Splits an address into its user name and password, and everything after the port. */
const ADDRESS = /^\s*https?:\/\/([^/?#]*@)?[^/?#]+(.*)$/is;

/** Returns null unless the text is an HTTP address. */
function findOrigin(address: string): string | null {
  return ADDRESS.test(address) && URL.canParse(address) ? new URL(address).origin : null;
}

/** Keeps the rest of the text exactly, since clients append to it as text, and a final slash can matter. */
export function replaceOrigin(address: string, proxyOrigin: string): string {
  const [, userInfo = "", rest = ""] = ADDRESS.exec(address) ?? [];
  return `http://${userInfo}${new URL(proxyOrigin).host}${rest}`;
}

/** Returns the variables that `--upstream` stands for. A cloud platform's host must not get the Claude API's calls and key. */
function listUpstreamVariables({ href, hostname }: URL): ClientVariable[] {
  const named = (name: string): ClientVariable[] => CLIENT_VARIABLES.filter((variable) => variable.name === name);
  if (/^bedrock-mantle\./.test(hostname)) return named("ANTHROPIC_BEDROCK_MANTLE_BASE_URL");
  if (/(?:^|\.)bedrock-runtime(?:-fips)?\..*\b(?:amazonaws\.com|api\.aws)$/.test(hostname))
    return CLIENT_VARIABLES.filter(({ protocol }) => protocol === "bedrock");
  if (/^aws-external-anthropic\./.test(hostname)) return named("ANTHROPIC_AWS_BASE_URL");
  if (hostname === "claude.googleapis.com") return named("ANTHROPIC_GOOGLE_CLOUD_BASE_URL");
  if (hostname.endsWith(".services.ai.azure.com")) return named("ANTHROPIC_FOUNDRY_BASE_URL");
  return named(detectPlatform(href, null) === "vertex" ? VERTEX_BASE_URL : BASE_URL);
}

/** Returns the variables of which one must be set for a client on AWS to send an API key. Without a key, it signs with SigV4. */
function listAwsKeyVariables({ name, platform, protocol }: ClientVariable): string[] {
  if (protocol === "bedrock") return [BEDROCK_KEY, "CLAUDE_CODE_SKIP_BEDROCK_AUTH"];
  if (name === "BEDROCK_MANTLE_API_BASE") return ["BEDROCK_MANTLE_API_KEY", BEDROCK_KEY];
  if (platform === "bedrock") return [BEDROCK_KEY, "ANTHROPIC_AWS_API_KEY", "CLAUDE_CODE_SKIP_MANTLE_AUTH"];
  return name === "ANTHROPIC_AWS_BASE_URL" ? ["ANTHROPIC_AWS_API_KEY"] : [];
}

/** Such an address serves no Claude, so its calls and its key are left alone. */
function leadsToOtherVendor({ protocol }: ClientVariable, address: string | undefined): boolean {
  return protocol === "openai" && isAtOtherVendor(address?.trim() ?? "");
}

class Planner {
  private readonly routes = new Map<RecordedRoute["upstream"], Map<string, string>>();
  private readonly notRecorded = new Set<string>();
  private readonly upstreamVariables: ClientVariable[];

  constructor(private readonly inputs: PlanInputs) {
    this.upstreamVariables = inputs.upstream ? listUpstreamVariables(inputs.upstream) : [];
  }

  plan(): RecordingPlan {
    const { env, upstream } = this.inputs;
    if (upstream) for (const variable of this.upstreamVariables) this.addUpstream(variable, upstream);
    for (const variable of [...CLIENT_VARIABLES, ...OPENAI_CLIENT_VARIABLES]) {
      if (this.upstreamVariables.includes(variable)) continue;
      const address = env[variable.name];
      if (leadsToOtherVendor(variable, address)) continue;
      if (address) this.addAddress(variable, address);
      else this.addUnsetVariable(variable);
    }
    this.noteUnnamedPlatforms();
    const routes = [...this.routes].map(([upstream, addresses]) => ({ upstream, addresses }));
    const replaced = this.upstreamVariables.flatMap(({ name }) =>
      env[name] && findOrigin(env[name]) !== upstream?.origin ? name : [],
    );
    return { routes, notRecorded: [...this.notRecorded], replaced };
  }

  private addRoute(upstream: RecordedRoute["upstream"], variable: string, address: string): void {
    this.routes.set(upstream, (this.routes.get(upstream) ?? new Map()).set(variable, address));
  }

  /** Returns the variable's value in the environment, or else in a file that the agent may load. */
  private findValue(name: string): string | undefined {
    return this.inputs.env[name] ?? this.inputs.fileSettings.find(({ variable }) => variable === name)?.value;
  }

  private addUpstream(variable: ClientVariable, { origin, pathname }: URL): void {
    this.addAddress(variable, origin + (pathname.replace(/\/$/, "") || variable.path));
  }

  private addAddress(variable: ClientVariable, address: string): void {
    const origin = findOrigin(address);
    if (origin === null) {
      this.notRecorded.add(`Calls through ${variable.name}, whose value does not start with http:// or https://.`);
      return;
    }
    const obstacle = this.findObstacle(variable, new URL(address));
    if (obstacle) this.notRecorded.add(`Calls to ${origin}. ${obstacle}`);
    else this.addRoute(origin, variable.name, address);
  }

  /** Returns why a client would fail if this variable pointed at a proxy, or null. */
  private findObstacle(variable: ClientVariable, { hostname, pathname }: URL): string | null {
    const { name } = variable;
    const keyVariables = listAwsKeyVariables(variable);
    // A server on this machine is a stand-in or a signing proxy, and checks no signature.
    if (keyVariables.length > 0 && !keyVariables.some((key) => this.findValue(key)) && !isLoopback(hostname))
      return `Without an API key they are signed for that host (AWS SigV4), and cannot pass a proxy. Set ${keyVariables[0]}, or ${CAPTURE_ADVICE}.`;
    if (name === "ANTHROPIC_FOUNDRY_BASE_URL" && this.findValue("ANTHROPIC_FOUNDRY_RESOURCE"))
      return `The SDKs refuse a base URL beside ANTHROPIC_FOUNDRY_RESOURCE. Unset that, or ${CAPTURE_ADVICE}.`;
    if (name.startsWith("AZURE_") && !pathname.includes("/anthropic"))
      return `${name} also serves Azure's other models, for which LiteLLM needs the real host. If Claude is all that it serves, add /anthropic to it.`;
    return null;
  }

  /** A file's address is safe to use if `--upstream` confirms it, or if the calls would go there without that file too. */
  private isConfirmed({ platform }: ClientVariable, { value }: FileSetting): boolean {
    const { env, upstream } = this.inputs;
    const origin = findOrigin(value);
    if (origin === null) return false;
    if (origin === upstream?.origin) return true;
    const upstreamSetsBaseUrl = this.upstreamVariables.some(({ name }) => name === BASE_URL);
    return platform === "anthropic" && !upstreamSetsBaseUrl && origin === findOrigin(env[BASE_URL] || CLAUDE_API_ORIGIN);
  }

  private addUnsetVariable(variable: ClientVariable): void {
    const { name } = variable;
    const settings = this.inputs.fileSettings.filter((setting) => setting.variable === name);
    if (settings.length > 0 && settings.every(({ value }) => leadsToOtherVendor(variable, value))) return;
    const unconfirmed = settings.find((setting) => !this.isConfirmed(variable, setting));
    const address = settings[0]?.value;
    if (address && !unconfirmed) this.addAddress(variable, address);
    else if (name === BASE_URL) this.assumeClaudeApi(unconfirmed);
    else if (unconfirmed)
      this.notRecorded.add(
        `Calls through ${name}, which ${unconfirmed.file} sets. If the agent loads that file, also set the variable before prefixscope.`,
      );
    else if (name === VERTEX_BASE_URL) this.addRoute(VERTEX, name, "https://aiplatform.googleapis.com/v1");
  }

  /** Throws if the agent may have another address, which ANTHROPIC_BASE_URL would override. */
  private assumeClaudeApi(otherAddress: FileSetting | undefined): void {
    const hasLangSmithGateway = !/^(?:|false|0|no)$/i.test(this.findValue("LANGSMITH_GATEWAY") ?? "");
    const isInDoubt = otherAddress !== undefined || (hasLangSmithGateway && !this.findValue("ANTHROPIC_API_URL"));
    if (!isInDoubt) this.addRoute(CLAUDE_API, BASE_URL, CLAUDE_API_ORIGIN);
    else if (this.inputs.upstream) this.notRecorded.add(`Calls through ${BASE_URL}. Set the variable before prefixscope.`);
    else throw new Error(describeDoubt(otherAddress));
  }

  /** Notes the platforms that the agent seems to use, and whose address no variable names. */
  private noteUnnamedPlatforms(): void {
    const { env } = this.inputs;
    const isNamed = (platform: ClientVariable["platform"]): boolean =>
      CLIENT_VARIABLES.some(
        (variable) =>
          variable.platform === platform && (this.findValue(variable.name) || this.upstreamVariables.includes(variable)),
      );
    // The region cannot be assumed: the agent's code may choose another than the environment, and a call does not name it.
    if ((this.findValue(BEDROCK_KEY) || env.CLAUDE_CODE_USE_BEDROCK) && !isNamed("bedrock"))
      this.notRecorded.add(`Calls to Bedrock. ${adviseOnBedrock(env)}`);
    const resource = this.findValue("ANTHROPIC_FOUNDRY_RESOURCE");
    if (resource && !isNamed("foundry"))
      this.notRecorded.add(
        `Calls to Foundry. Replace ANTHROPIC_FOUNDRY_RESOURCE with ANTHROPIC_FOUNDRY_BASE_URL=https://${resource}.services.ai.azure.com/anthropic, or ${CAPTURE_ADVICE}.`,
      );
  }
}

function describeDoubt(setting: FileSetting | undefined): string {
  const otherwise = `If the agent calls the Claude API, add --upstream ${CLAUDE_API_ORIGIN}. The command was not run.`;
  if (!setting)
    return `LANGSMITH_GATEWAY sends LangChain's calls to a gateway, and a base URL would turn that off. To record them, ${CAPTURE_ADVICE}. ${otherwise}`;
  // The user name, password and query are left out, as they may be secret.
  const url = findOrigin(setting.value) ? new URL(setting.value) : null;
  const address = url ? url.origin + url.pathname.replace(/\/$/, "") : "ADDRESS";
  return `${toSafeLine(setting.file)} names a base URL, and only you can tell whether the agent uses it. If it does, add --upstream ${address}. ${otherwise}`;
}

export function adviseOnBedrock(env: NodeJS.ProcessEnv): string {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || "REGION";
  return `With a Bedrock API key in ${BEDROCK_KEY}, add --upstream https://bedrock-runtime.${region}.amazonaws.com, with the agent's region. Calls signed with AWS credentials cannot pass a proxy, so for those ${CAPTURE_ADVICE}.`;
}

/** Throws if it is not known where the calls of ANTHROPIC_BASE_URL should go. */
export function planRecording(inputs: PlanInputs): RecordingPlan {
  return new Planner(inputs).plan();
}
