// Chromium on the page of tests/web/test_page.py, which runs these tests and names both.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium, type Locator, type Page } from "playwright-core";

const { TARN_URL: url, CHROMIUM: executablePath } = process.env;
assert(url && executablePath, "run these through pytest tests/web");

const PASSWORDS = { web_ada: "pässword:of ada", web_bo: "bo" };
type Role = keyof typeof PASSWORDS;

const browser = await chromium.launch({
  executablePath,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(() => browser.close());

// The scenarios share a tab, since opening one costs more than most of them.
const page = await browser.newPage({ viewport: { width: 1000, height: 700 } });
const offences: string[] = [];
let visits = 0;
page.on("pageerror", (error) => offences.push(String(error)));
page.on("dialog", (dialog) => {
  offences.push(`dialog: ${dialog.message()}`);
  void dialog.dismiss();
});
page.on("console", (message) => {
  if (message.text().includes("Content Security Policy")) offences.push(message.text());
});
page.on("request", (request) => {
  if (!request.url().startsWith(`${url}/`)) offences.push(`request: ${request.url()}`);
});

export async function signIn(page: Page, role: Role, password = PASSWORDS[role]) {
  await page.getByLabel("Role").fill(role);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

/** Also fails on a dialog, an uncaught error, a breach of the CSP or a request to elsewhere. */
export function scenario(
  name: string,
  role: Role | undefined,
  start: string,
  steps: (page: Page) => Promise<void>,
) {
  test(name, async () => {
    await page.goto(`${url}/?${++visits}#/${start}`); // a new query makes it a new document
    if (role) await signIn(page, role);
    await steps(page);
    assert.deepEqual(offences.splice(0), []);
  });
}

export function shows(within: Page | Locator, text: string | RegExp) {
  return within.getByText(text).first().waitFor();
}

export function heading(page: Page, name: string) {
  return page.getByRole("heading", { level: 1, name }).waitFor();
}

export function card(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

export function openTab(page: Page, name: string) {
  return page.getByRole("navigation").getByRole("link", { name, exact: true }).click();
}

export function visit(page: Page, address: string) {
  return page.goto(new URL(`#/${address}`, page.url()).href);
}

/** Presses Tab until the element has the focus. */
export async function tabTo(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  assert.fail("the Tab key does not lead there");
}
