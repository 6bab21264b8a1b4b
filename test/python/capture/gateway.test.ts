import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { answerInTurn, expectOutcome, GATEWAY_CASES, readOutcome } from "@/test/support/chat-gateway";
import { findPython } from "@/test/support/python";
import { startUpstream } from "@/test/support/recorded-command";
import { scratch } from "@/test/support/scratch";

/** Python's `capture` must sort a gateway's calls as the wrapper and `record` do. */

const PROGRAM = `
import json, sys, httpx
from prefixscope_capture import capture

for file, url, calls in json.loads(sys.argv[1]):
    warnings = []
    with capture(file, on_warning=warnings.append) as log, httpx.Client(base_url=url) as client:
        for call in calls:
            assert client.post(call["path"], json=call["body"]).json() == call["reply"]
    print(json.dumps([warnings, log.count_other_vendor_calls()]))
`;

test.each(["current", "older"] as const)("every case of a gateway, on the %s Python", async (environment) => {
  const path = scratch();
  const runs = [];
  for (const [index, { calls }] of GATEWAY_CASES.entries())
    runs.push([path(`${index}.jsonl`), (await startUpstream(answerInTurn(calls))).url, calls]);
  const env = { PYTHONPATH: resolvePackageFile("lib/python") };
  const { stdout } = await promisify(execFile)(findPython(environment), ["-c", PROGRAM, JSON.stringify(runs)], { env });
  for (const [index, gatewayCase] of GATEWAY_CASES.entries()) {
    const [file] = runs[index];
    const [warnings, others] = JSON.parse(stdout.split("\n")[index]);
    expect(readOutcome(existsSync(file) ? readFileSync(file, "utf8") : "", warnings, others), gatewayCase.name).toEqual(
      expectOutcome(gatewayCase),
    );
  }
});
