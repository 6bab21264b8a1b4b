import { readFileSync } from "node:fs";
import { expect, type Locator, type Page } from "@playwright/test";
import type { TestServer } from "./server";

/** Page objects for the browser tests. */

export class Home {
  readonly summary: Locator;
  readonly rows: Locator;

  constructor(readonly page: Page) {
    this.summary = page.getByRole("region", { name: "Import" });
    this.rows = page.getByRole("row").filter({ has: page.getByRole("link") });
  }

  async open(origin = "") {
    await this.page.goto(`${origin}/`);
    await expect(this.page.getByRole("button", { name: "Choose files" })).toBeVisible();
    return this;
  }

  async drop(name: string, text: string) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [name, text],
    );
    await this.page.dispatchEvent("body", "dragenter", { dataTransfer });
    await expect(this.page.getByText("Drop to import")).toBeVisible();
    await this.page.dispatchEvent("body", "drop", { dataTransfer });
  }

  async choose(button: "Choose files" | "Choose a folder", paths: string | string[]) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.page.getByRole("button", { name: button }).click();
    await (await chooser).setFiles(paths);
  }

  async paste(text: string) {
    await this.page.getByRole("button", { name: "Paste" }).click();
    await this.page.getByLabel("Log or error message").fill(text);
  }

  async act(title: string, action: string) {
    await this.page.getByRole("button", { name: `Actions for ${title}` }).click();
    await this.page.getByRole("menuitem", { name: action }).click();
  }
}

export class Session {
  readonly headline: Locator;
  readonly timeline: Locator;
  readonly selection: Locator;
  readonly detail: Locator;

  constructor(readonly page: Page) {
    this.headline = page.getByRole("region", { name: "Summary" });
    this.timeline = page.getByRole("application");
    this.selection = page.getByRole("status", { name: "Selection" });
    this.detail = page.getByRole("region", { name: "Detail" });
  }

  async open(url: string) {
    await this.page.goto(url);
    await expect(this.headline).toBeVisible();
    return this;
  }

  async openLog(server: TestServer, log: string, search = "") {
    return this.open((await server.upload(log)).body.sessions[0].url + search);
  }

  cell(name: string | RegExp) {
    return this.timeline.getByRole("button", { name });
  }

  show(tab: string) {
    return this.page.getByRole("tab", { name: tab }).click();
  }

  /** The labels of the blocks that the selection highlights. */
  litBlocks() {
    return this.timeline.getByRole("button", { pressed: true, name: /^thinking/ });
  }

  panel(title: string) {
    return this.page.getByRole("region", { name: title });
  }

  async download(button: Locator) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    return readFileSync(await file.path(), "utf8");
  }

  async share(level: "Structure" | "Edits" | "Full") {
    await this.page.getByRole("button", { name: "Share" }).click();
    await this.page.getByRole("radio", { name: level }).check();
    await this.page.getByRole("button", { name: "Create link" }).click();
    return this.page.getByRole("textbox", { name: "Share link" }).inputValue();
  }
}
