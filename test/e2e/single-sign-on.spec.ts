import { expect } from "@playwright/test";
import { startIdentityProvider } from "@/test/support/identity-provider";
import { loopback } from "@/test/support/loopback-api";
import { startTeam } from "@/test/support/team";
import { expectAccessible, test } from "@/test/support/watched-page";

test("a newcomer joins after a provider that hangs and a wrong account", async ({ page, expectFailure }) => {
  expectFailure(/status of 502/);
  const provider = await startIdentityProvider();
  // The server must know its own address before it starts.
  const free = await loopback(() => {});
  free.close();
  const team = await startTeam({ args: ["--port", new URL(free.url).port], env: { ...provider.env, PUBLIC_URL: free.url } });
  try {
    await page.goto(await team.invite("newcomer@example.com"));
    const signOn = () => page.getByRole("button", { name: "Continue with Example ID" }).click();

    provider.hangOnce("/.well-known/openid-configuration");
    await signOn();
    await expect(page.getByText("The sign-on provider cannot be reached")).toBeVisible({ timeout: 60_000 });

    provider.signInAs("private@example.com");
    await signOn();
    await expect(page.getByText("The invitation still works")).toBeVisible();
    await expectAccessible(page);

    provider.signInAs("newcomer@example.com");
    const asked = page.waitForRequest(/\/authorize\?/);
    await signOn();
    expect((await asked).url()).toContain("prompt=login");
    await expect(page.getByRole("button", { name: "Choose files" })).toBeVisible();
    await page.goto("about:blank");
  } finally {
    await provider.stop();
    await team.server.stop();
  }
});
