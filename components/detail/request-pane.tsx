import type { ReactNode } from "react";
import { Answer } from "@/components/session/answer";
import { Fact, Facts } from "@/components/session/facts";
import { Outcome } from "@/components/session/outcome";
import { useScreenState } from "@/components/session/screen-state";
import { Code, Prose } from "@/components/ui/code-block";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { formatCount, formatDollars } from "@/lib/base/words";
import { useAnswer } from "@/lib/client/session-data";
import type { Place } from "@/lib/log/log";
import type { ErrorExplanation } from "@/lib/model/api-error";
import type { RequestDetail } from "@/lib/protocol/session-detail";
import type { RequestColumn } from "@/lib/protocol/session-view";
import { groupBlocksByOutcome } from "@/lib/view/timeline/block-state";
import { getEditKind } from "@/lib/view/timeline/legend";
import { describeRequest, nameRequest } from "@/lib/view/timeline/names";
import { pointAtBlock, pointAtRequest } from "@/lib/view/timeline/selection";
import { CacheFacts } from "./cache-facts";
import { GatewayChanges } from "./gateway-changes";
import { EditLinks, SelectLink } from "./select-link";

export function ApiErrorNote({ error }: { error: ErrorExplanation }): ReactNode {
  return (
    <Notice tone="risk">
      <p>
        <strong className="font-semibold">
          <Prose text={error.title} />
        </strong>
      </p>
      <p>
        <Prose text={`${error.meaning} ${error.remedy}`} />
      </p>
      {error.message && <p className="mt-1.5 font-mono text-xs">{error.message}</p>}
    </Notice>
  );
}

function describeOutput({ kind, outputTokens }: RequestColumn): string {
  if (outputTokens === undefined) return kind === "error" ? "None, as the request failed" : "Not logged";
  return formatCount(outputTokens, "token");
}

function ReplayedBlocks(): ReactNode {
  const { outline, selection } = useScreenState();
  const groups = groupBlocksByOutcome(outline, selection.requestIndex);
  if (groups.length === 0) return "None sent back";
  return (
    <ul className="flex flex-col gap-0.5">
      {groups.map(({ outcome, blockIndexes: [first = 0, ...rest] }) => (
        <li key={first}>
          <SelectLink to={pointAtBlock(first, selection.requestIndex)}>{formatCount(rest.length + 1, "block")}</SelectLink>{" "}
          <Outcome outcome={outcome} />
        </li>
      ))}
    </ul>
  );
}

function describeApiReport({ blocks, hasReport, error }: RequestDetail, sendsThinking: boolean): string | null {
  if (!hasReport) return error || !sendsThinking ? null : "Not known: the log has no report, so a block may still have failed";
  const named = blocks.filter(({ reported }) => reported);
  const reasons = [...new Set(named.flatMap((block) => block.reportedReason ?? []))];
  if (named.length === 0) return "No problem with any thinking block";
  return [`A problem with ${formatCount(named.length, "block")}`, ...reasons].join(", ");
}

function describePlace({ file, line }: Place): string {
  const name = file || "the log";
  return line === null ? name : `${name}, line ${line}`;
}

function describeBetas(betas: RequestDetail["betas"]): string {
  if (betas === null) return "Not logged";
  return betas.join(", ") || "None";
}

function LoggedDetails({ detail }: { detail: RequestDetail }): ReactNode {
  const { session, outline, selection } = useScreenState();
  const { level = "full", target } = session;
  const sendsThinking = groupBlocksByOutcome(outline, selection.requestIndex).length > 0;
  const { place, url, betas, messageCount, toolCount, mismatchBehavior, link, error, diagnostics, stopReason, billedUsd } =
    detail;
  const { unlogged = [], alsoLogged } = detail;
  const tools = unlogged.includes("tools") ? "tools not logged" : formatCount(toolCount, "tool");
  const unset = unlogged.includes("settings") ? "Not logged" : "Not set";
  return (
    <div className="flex flex-col gap-3">
      {error && <ApiErrorNote error={error} />}
      <Facts>
        <Fact name="Contains">{`${formatCount(messageCount, "message")}, ${tools}`}</Fact>
        <Fact name="On a mismatch">{mismatchBehavior ? <Code>{mismatchBehavior}</Code> : unset}</Fact>
        <Fact name="The API reported">
          {target ? "Not used, as the report is about the logged model" : describeApiReport(detail, sendsThinking)}
        </Fact>
        <Fact name="Beta headers">{level === "full" ? describeBetas(betas) : "Not shared"}</Fact>
        <Fact name="Stop reason">{stopReason}</Fact>
        <Fact name={target ? "On the target model" : "Billed"}>{billedUsd !== null && formatDollars(billedUsd)}</Fact>
        <Fact name="Why it follows">{link && <Prose text={`${link.explanation}${link.inferred ? " (inferred)" : ""}`} />}</Fact>
        <Fact name="Sent to">{url}</Fact>
        <Fact name="Logged in">
          {describePlace({ ...place, file: level === "full" ? place.file : "A file whose name is not shared" })}
        </Fact>
        <Fact name="Also logged in">{alsoLogged?.map(describePlace).join("; ")}</Fact>
        {[...diagnostics.entries()].map(([index, { name, value }]) => (
          <Fact key={index} name={name}>
            <Code>{value}</Code>
          </Fact>
        ))}
      </Facts>
    </div>
  );
}

export function RequestPane({ request }: { request: RequestColumn }): ReactNode {
  const { reader, session, outline, selection, secrets } = useScreenState();
  const { requestIndex } = selection;
  const { data, isPlaceholderData } = useAnswer(reader, session, { kind: "request", requestIndex }, secrets.revealed);
  // Placeholder data is the previous request's answer.
  const cache = isPlaceholderData ? null : (data?.answer?.cache ?? null);
  const { parentIndex, startedAt, model, effort } = request;
  const edits = outline.editsAt.get(requestIndex);
  return (
    <div className="grid items-start gap-x-8 gap-y-3 xl:grid-cols-2">
      <div className="flex min-w-0 flex-col gap-3">
        <Facts>
          <Fact name="Request">{describeRequest(request)}</Fact>
          <Fact name={edits?.every((index) => getEditKind(session, index) === "cache_varies") ? "Findings" : "Edits"}>
            {edits && <EditLinks editIndexes={edits} />}
          </Fact>
          <Fact name="Thinking">
            <ReplayedBlocks />
          </Fact>
          <Fact name="Model">{`${model ?? "Unknown"}, ${effort} effort`}</Fact>
          <Fact name="Output">{describeOutput(request)}</Fact>
          <Fact name="Started">{startedAt !== undefined && <Time at={startedAt} />}</Fact>
          <Fact name="Follows">
            {parentIndex !== undefined && (
              <SelectLink to={pointAtRequest(parentIndex)}>{nameRequest(session.requests[parentIndex])}</SelectLink>
            )}
          </Fact>
        </Facts>
        <CacheFacts request={request} cache={cache} />
      </div>
      <Answer query={{ kind: "request", requestIndex }}>{(detail) => <LoggedDetails detail={detail} />}</Answer>
      <GatewayChanges requestIndex={requestIndex} />
    </div>
  );
}
