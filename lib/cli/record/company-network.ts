import { readFileSync } from "node:fs";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { HttpsProxyAgent } from "https-proxy-agent";
import { buildProxyAuthorization, findCompanyProxy, isSocksProxy, readProxyVariable } from "../shared/company-proxy";
import { openRequest } from "../shared/open-request";
import { warnOnce } from "../shared/terminal";
import type { FileSetting } from "./agent-settings";
import type { RequestOpener } from "./proxy";

/**
 * `record` makes the connection that its command would have made, so it takes the same way out of a company's network: through the
 * proxy that the environment names, and trusting the same certificates.
 */

/** Where Python's clients, curl and AWS's SDKs look for a company's root certificate. */
const CERTIFICATE_VARIABLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"];
const PROXY_VARIABLE = /^(?:https?|all)_proxy$/i;

function readCertificates(env: NodeJS.ProcessEnv, variable: string): string[] {
  const path = env[variable];
  try {
    return path ? [readFileSync(path, "utf8")] : [];
  } catch (error) {
    warnOnce(`Cannot read the certificates that ${variable} names (${(error as NodeJS.ErrnoException).code}).`);
    return [];
  }
}

function createTrust(env: NodeJS.ProcessEnv): { secureContext?: SecureContext } {
  if (!CERTIFICATE_VARIABLES.some((variable) => env[variable])) return {};
  // A list of our own replaces Node's, including what NODE_EXTRA_CA_CERTS added to that.
  const added = [...CERTIFICATE_VARIABLES, "NODE_EXTRA_CA_CERTS"].flatMap((variable) => readCertificates(env, variable));
  return { secureContext: createSecureContext({ ca: [...rootCertificates, ...new Set(added)] }) };
}

/** A proxy relays plain HTTP itself, and is asked for the whole URL. */
function createRelayedOpener(upstream: URL, proxy: URL): RequestOpener {
  const added = { host: upstream.host, ...buildProxyAuthorization(proxy) };
  return (path, options) =>
    openRequest(new URL(proxy.origin), upstream.origin + path, { ...options, headers: { ...options.headers, ...added } });
}

/** `upstream` is an origin. Throws if it cannot be reached as the agent would reach it. */
export function createRequestOpener(upstream: URL, env: NodeJS.ProcessEnv): RequestOpener {
  const proxy = findCompanyProxy(upstream, env);
  if (proxy && isSocksProxy(proxy))
    throw new Error(
      `record cannot reach ${upstream.origin} through a SOCKS proxy. Name an HTTP proxy, or add the host to NO_PROXY.`,
    );
  if (proxy && upstream.protocol === "http:") return createRelayedOpener(upstream, proxy);
  const trust = upstream.protocol === "https:" ? createTrust(env) : {};
  const agent = proxy ? new HttpsProxyAgent(proxy, trust) : undefined;
  return (path, options) => openRequest(upstream, path, { ...options, ...trust, agent });
}

/** Returns NO_PROXY in both spellings with our address added, or the agent would hand its key to a proxy in clear text. */
export function exemptLoopback(env: NodeJS.ProcessEnv, fileSettings: FileSetting[]): Record<string, string> {
  const inFile = fileSettings.find(({ variable }) => /^no_proxy$/i.test(variable))?.value;
  const addLoopback = (list = inFile): string => (list === "*" ? list : [list, "127.0.0.1"].filter(Boolean).join(","));
  return { NO_PROXY: addLoopback(env.NO_PROXY ?? env.no_proxy), no_proxy: addLoopback(env.no_proxy ?? env.NO_PROXY) };
}

/** Returns a warning if only a file names a proxy, which the agent may or may not load. */
export function describeProxyInFile(env: NodeJS.ProcessEnv, fileSettings: FileSetting[]): string | null {
  const setting = fileSettings.find(
    ({ variable }) => PROXY_VARIABLE.test(variable) && !readProxyVariable(env, variable.toLowerCase()),
  );
  if (!setting) return null;
  return `${setting.file} sets ${setting.variable}. For recorded calls to use that proxy, also set the variable before prefixscope.`;
}
