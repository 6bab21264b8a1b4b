import { expect } from "@playwright/test";
import { Agent, text } from "@/test/support/conversation";
import { Session } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

test("a diff shows a changed key, a Unicode form and both places of a moved block", async ({ page, server }) => {
  const agent = new Agent({ system: "Serve the caf\u00e9." })
    .turn()
    .edit((body) => body.messages[2].content.push(text("Keep the list current.")))
    .turn()
    .edit((body) => body.messages[4].content.push(text("Go on.")))
    .turn();
  agent.body.system = "Serve the cafe\u0301.";
  agent.messages[1].content[1].input.lines = "40";
  agent.messages[4].content.push(agent.messages[2].content.pop());
  const session = await new Session(page).openLog(server, String(agent.turn().log));
  const change = (holding: string) => session.detail.getByRole("figure").filter({ hasText: holding });

  await expect(change("Serve the").locator("del [data-sign]")).toHaveAttribute("data-sign", "‹U+00E9›");
  await expect(change("Serve the").locator("ins [data-sign]")).toHaveAttribute("data-sign", "‹U+0301›");
  await expect(change("input.lines").locator("pre")).toHaveText(["input.lines: 40", 'input.lines: "40"']);
  await expect(change("Keep the list")).toContainText("messages.2.content.1 → messages.4.content.2");
  await expectAccessible(page);
});
