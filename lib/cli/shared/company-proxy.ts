import { BlockList, isIP } from "node:net";
import { isLoopback } from "@/lib/server/guard";

/** Reads HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY as an agent's HTTP client would. */

/** As in Python and curl, the name in lower case wins. */
export function readProxyVariable(env: NodeJS.ProcessEnv, name: string): string {
  return env[name] || env[name.toUpperCase()] || "";
}

/** A URL has an IPv6 address in brackets, and a socket takes it without. */
export const removeBrackets = (hostname: string): string => hostname.replace(/^\[|\]$/g, "");

function isInSubnet(address: string, subnet: string): boolean {
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(subnet) ?? [];
  const version = isIP(network);
  if (version === 0 || version !== isIP(address) || Number(bits) > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}

/** An entry of NO_PROXY is `*`, a subnet, or a host with an optional port. `corp.example` covers its subdomains too. */
function matchesNoProxyEntry({ hostname, port, protocol }: URL, entry: string): boolean {
  const host = removeBrackets(hostname);
  if (entry === "*" || entry === host || isInSubnet(host, entry)) return true;
  const [, domain = "", entryPort] = /^(?:\*?\.|\[)?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (entryPort && entryPort !== (port || (protocol === "https:" ? "443" : "80"))) return false;
  return domain !== "" && (host === domain || host.endsWith(`.${domain}`));
}

export const isSocksProxy = (proxy: URL): boolean => proxy.protocol.startsWith("socks");

/** Returns the proxy through which the upstream is reached, or null. Throws if that is neither an HTTP nor a SOCKS proxy. */
export function findCompanyProxy(upstream: URL, env: NodeJS.ProcessEnv): URL | null {
  const variable = [`${upstream.protocol.slice(0, -1)}_proxy`, "all_proxy"].find((name) => readProxyVariable(env, name));
  const noProxyEntries = readProxyVariable(env, "no_proxy")
    .toLowerCase()
    .split(/[\s,]+/);
  if (!variable || isLoopback(upstream.hostname)) return null;
  if (noProxyEntries.some((entry) => matchesNoProxyEntry(upstream, entry))) return null;
  const value = readProxyVariable(env, variable);
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^(?:https?|socks\w*):/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new Error(
    `${variable.toUpperCase()} does not name an HTTP or SOCKS proxy, so prefixscope cannot reach ${upstream.origin} as the agent would. Correct it, or add the host to NO_PROXY.`,
  );
}

/** Returns the header that carries the user name and password in a proxy's URL, or no header if it has none. */
export function buildProxyAuthorization({ username, password }: URL): Record<string, string> {
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return username ? { "proxy-authorization": `Basic ${credentials}` } : {};
}
