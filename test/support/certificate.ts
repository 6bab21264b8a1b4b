import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { scratch } from "./scratch";

/** A self-signed certificate for a name such as `DNS:gateway.invalid` or `IP:127.0.0.1`. A client trusts it through `file`. */
export function makeCertificate(name: string) {
  const path = scratch();
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=${name}`];
  const files = ["-keyout", path("key.pem"), "-out", path("cert.pem")];
  execFileSync("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { stdio: "ignore" });
  return { identity: { key: readFileSync(path("key.pem")), cert: readFileSync(path("cert.pem")) }, file: path("cert.pem") };
}
