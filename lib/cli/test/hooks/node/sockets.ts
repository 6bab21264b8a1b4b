import net from "node:net";
import tls from "node:tls";
import { classifyHost, formatHostAndPort, type HookSettings } from "../contract";

/**
 * Connects the simulator in place of a model provider. Every HTTP client in Node ends in `net` or `tls`, so this covers `fetch`,
 * `http`, `http2` and the libraries on top of them.
 *
 * The simulator has no certificate for a provider's name. So a TLS connection to a provider becomes a plain connection on loopback,
 * which reports a finished handshake. All other connections keep their TLS and its verification.
 */

type ConnectOptions = tls.ConnectionOptions & Partial<net.TcpNetConnectOpts>;

/** Reads `(options, callback)` and `(port, host, options, callback)`, in which all but the first argument can be left out. */
function readConnectArguments(args: unknown[]): { options: ConnectOptions; callback: (() => void) | undefined } {
  const [first, second] = args;
  const positional = typeof first === "object" ? {} : { port: first, ...(typeof second === "string" && { host: second }) };
  return {
    options: Object.assign(
      positional,
      args.find((arg) => typeof arg === "object"),
    ),
    callback: args.find((arg): arg is () => void => typeof arg === "function"),
  };
}

export function redirectSockets({ hostRules, simulatorPort }: HookSettings): void {
  const simulator = { host: "127.0.0.1", port: simulatorPort };
  const redirected = new WeakSet<object>();

  function isForProvider({ host, servername, port, socket, path }: ConnectOptions): boolean {
    if (socket && redirected.has(socket)) return true;
    if (path) return false;
    // Over a proxy's tunnel, the host may be given only as `servername`.
    const names = [host || servername || "localhost", ...(servername ? [servername] : [])];
    return names.some((name) => classifyHost(hostRules, formatHostAndPort(name, port ?? 443)) === "provider");
  }

  const connectSocket = net.Socket.prototype.connect as (this: net.Socket, ...args: unknown[]) => net.Socket;
  net.Socket.prototype.connect = function connect(this: net.Socket, ...args: unknown[]): net.Socket {
    // `net.connect` passes its arguments on as one array.
    const { options, callback } = readConnectArguments(Array.isArray(args[0]) ? args[0] : args);
    if (!isForProvider(options)) return connectSocket.apply(this, args);
    redirected.add(this);
    return connectSocket.call(this, simulator, callback);
  };

  const connectTls = tls.connect as (...args: unknown[]) => tls.TLSSocket;
  tls.connect = function connect(...args: unknown[]): tls.TLSSocket {
    const { options, callback } = readConnectArguments(args);
    if (!isForProvider(options)) return connectTls(...args);
    options.socket?.destroy();
    const socket = Object.assign(net.connect(simulator), { authorized: true });
    socket.once("connect", () => socket.emit("secureConnect"));
    if (callback) socket.once("secureConnect", callback);
    return socket as unknown as tls.TLSSocket;
  };
}
