using Workerd = import "/workerd/workerd.capnp";

# Every fetch of a Worker goes to `stub`, whose loopback address the test gives. The Workers can reach nothing else.
const config :Workerd.Config = (
  services = [
    (name = "stub", external = (http = ())),
    (name = "internet", network = (allow = [])),
    (name = "current", worker = (modules = .modules, globalOutbound = "stub", compatibilityDate = "2026-12-01")),
    # From before a promise could be settled by another request, and before Node's modules were there by default.
    (name = "older", worker = (modules = .modules, globalOutbound = "stub", compatibilityDate = "2024-01-01")),
  ],
  sockets = [
    (name = "current", address = "127.0.0.1:0", http = (), service = "current"),
    (name = "older", address = "127.0.0.1:0", http = (), service = "older"),
  ],
);

const modules :List(Workerd.Worker.Module) = [
  (name = "worker.js", esModule = embed "worker.js"),
  (name = "capture.js", esModule = embed "../../dist/capture/index.js"),
];
