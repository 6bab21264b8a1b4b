import { expect } from "@playwright/test";
import { ADAPTIVE, Agent } from "@/test/support/conversation";
import { bothSides, stamp } from "@/test/support/gateway";
import { toProtobuf } from "@/test/support/protobuf-spans";
import { jsonLines } from "@/test/support/read";
import { Home, Session } from "@/test/support/screens";
import { anthropicSdk, callsOf, openinference, otlp, otlpLines, withAttribute } from "@/test/support/traces";
import { expectAccessible, test } from "@/test/support/watched-page";

const agent = () => new Agent({ thinking: ADAPTIVE }).turns(3);

test("Home says where an exporter should send spans, and why those that came are of no use", async ({ page, ownServer }) => {
  const server = await ownServer();
  await new Home(page).open(server.url);
  await page.getByRole("tablist", { name: "I use" }).getByRole("tab", { name: "OpenTelemetry" }).click();
  await expect(page.getByRole("tabpanel")).toContainText(`OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${server.url}/v1/traces`);

  const hidden = withAttribute(openinference(callsOf(agent())[0]), "input.value", "__REDACTED__");
  await server.request("/v1/traces", { method: "POST", json: otlp([hidden]) });
  await expect(page.getByText("Turn off OPENINFERENCE_HIDE_INPUTS")).toBeVisible({ timeout: 20_000 });
  await expectAccessible(page);

  const notice = page.getByRole("region", { name: "Traces" });
  await notice.getByRole("button", { name: "Dismiss for everyone" }).click();
  await expect(notice).toBeHidden();
  for (const service of ["checkout", "search"])
    await server.request("/v1/traces", { method: "POST", json: otlp([hidden], { "service.name": service }) });
  await page.reload();
  await expect(notice).toContainText("From search: Calls to Claude could not be read.");
  await page.goto("about:blank");
});

test("a saved protobuf body is read like any log", async ({ page, ownServer }) => {
  const server = await ownServer();
  await new Home(page).open(server.url);
  const buffer = toProtobuf(otlp(callsOf(agent()).map((call) => openinference(call))));
  await page.locator("input[type=file][multiple]").first().setInputFiles({ name: "spans.pb", mimeType: "", buffer });
  await expect.poll(async () => (await server.request("/api/sessions")).body.sessions).toMatchObject([{ requests: 3 }]);
  await page.goto("about:blank");
});

test("spans without tools are not called healthy, and the screen says what would add them", async ({ page, ownServer }) => {
  const session = await new Session(page).openLog(
    await ownServer(),
    otlpLines(callsOf(agent()).map((call) => anthropicSdk(call))),
  );
  await expect(session.headline).toContainText("This log cannot show whether the 2 thinking blocks sent back stayed valid");
  await expect(page.getByRole("main")).toContainText("OpenInference");
  await expectAccessible(page);
  await page.goto("about:blank");
});

test("both sides of a gateway show what it changed", async ({ page, ownServer }) => {
  const { client, upstream } = bothSides(agent(), (body, n) => n > 0 && stamp(body, n));
  const session = await new Session(page).openLog(await ownServer(), jsonLines([...client, ...upstream]));
  await expect(session.headline).toContainText("The edit is the gateway's");
  await expect(session.panel("What the gateway changed")).toContainText("Request 1 through the gateway.");
  await expectAccessible(page);
  await page.goto("about:blank");
});

test("an address names the same turn after the gateway's side of its log has arrived", async ({ page, ownServer }) => {
  const server = await ownServer();
  const { client, upstream } = bothSides(agent(), (body, n) => n > 0 && stamp(body, n));
  const session = await new Session(page).openLog(server, jsonLines(client));
  await session.timeline.press("Home");
  await expect(page).toHaveURL(/at=\d+/);
  const address = page.url();
  await server.upload(jsonLines(upstream), "upstream.jsonl");
  await session.open(address);
  await expect(session.headline).toContainText("gateway");
  await expect(session.selection).toHaveText(/^Turn 1/);
  await page.goto("about:blank");
});
