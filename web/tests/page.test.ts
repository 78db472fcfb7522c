import assert from "node:assert/strict";
import { card, heading, openTab, scenario, shows, signIn, tabTo, visit } from "./browser.ts";

const ORDERS = "tables/tarn.shop.orders";

scenario(
  "signing in leads to the view asked for, and stores nothing unasked",
  undefined,
  `${ORDERS}/sample`,
  async (page) => {
    const stored = () => page.evaluate(() => [localStorage.length, sessionStorage.length]);
    await signIn(page, "web_ada", "wrong");
    await shows(page.getByRole("alert"), "wrong user name or password");
    await signIn(page, "web_ada");
    await shows(card(page, "Sample"), "110.00");
    assert.deepEqual(await stored(), [0, 0]);

    await page.reload();
    await page.getByLabel("Stay signed in").check();
    await signIn(page, "web_ada");
    await heading(page, "orders");
    await page.reload();
    await page.getByRole("button", { name: "Sign out" }).click();
    await heading(page, "Sign in");
    assert.deepEqual(await stored(), [0, 0]);
  },
);

scenario(
  "by keyboard: search, open a table, describe it and follow lineage",
  "web_ada",
  "",
  async (page) => {
    const { keyboard } = page;
    await shows(page, "big_spenders");
    await keyboard.press("/");
    await keyboard.type("euros");
    await heading(page, "1 table for “euros”");
    assert.match(page.url(), /#\/\?q=euros$/);
    await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
    await heading(page, "orders");

    await tabTo(page, page.getByRole("button", { name: "Edit the description of orders" }));
    await keyboard.press("Enter");
    await page.getByLabel("Description of orders", { exact: true }).fill("One row per paid order.");
    await keyboard.press("Control+Enter");
    await shows(page.locator(".description"), "One row per paid order.");

    await tabTo(page, page.getByRole("link", { name: "Lineage" }));
    await keyboard.press("Enter");
    await tabTo(page, card(page, "Lineage").getByRole("link", { name: "spending" }));
    await keyboard.press("Enter");
    await heading(page, "spending");
    await shows(card(page, "Lineage"), "customers");
    assert.equal(await page.locator(".edge").count(), 3);
    await page.getByLabel("Upstream").selectOption("0");
    await card(page, "Lineage").getByText("customers").waitFor({ state: "detached" });

    await page.goBack();
    await heading(page, "orders");
    await openTab(page, "Versions");
    await shows(page.locator("ins"), "paid");

    await keyboard.press("/");
    await keyboard.type("paid order");
    await heading(page, "1 table for “paid order”");
    await keyboard.press("Enter");
    await heading(page, "orders");
  },
);

scenario(
  "a column's tags are edited, and mask its samples",
  "web_ada",
  "tables/tarn.shop.customers",
  async (page) => {
    await page.getByRole("button", { name: "Add a tag to email" }).click();
    await page.getByLabel("New tag of email").fill("no category");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("alert"), /tag/);
    await page.getByLabel("New tag of email").fill("PII.Sensitive");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "PII.Sensitive" }).waitFor();
    await openTab(page, "Sample");
    await shows(page, "********");
    await shows(page, "9007199254740993"); // which no double can hold

    await openTab(page, "Columns");
    await page.getByRole("button", { name: "Remove PII.Sensitive from email" }).click();
    await page.getByRole("link", { name: "PII.Sensitive" }).waitFor({ state: "detached" });
    await page.getByRole("button", { name: "Follow" }).click();
    await page.getByRole("button", { name: "Follow · 1", pressed: true }).waitFor();
  },
);

scenario("each view shows the table's real state", "web_ada", `${ORDERS}/profile`, async (page) => {
  await shows(page, "No profile to show");
  await page.getByRole("button", { name: "Profile now" }).click();
  await shows(card(page, "Row count"), "4 rows on");
  const bars = await card(page, "total").locator(".bar").allInnerTexts();
  assert.deepEqual(bars, ["2", "1", "0", "0", "1"]);

  await page.getByRole("button", { name: "light and dark" }).click();
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");

  await openTab(page, "Tests");
  await page.getByRole("button", { name: "Run tests" }).click();
  await shows(page.getByRole("row", { name: "Row count is at least 10" }), "Failed");
  await shows(page.getByRole("row", { name: "Values are unique" }), "Passed");
  await shows(page, "1 of 2 passed");

  await openTab(page, "Files");
  await shows(card(page, "Timeline"), "Compact");
  assert.equal(await card(page, "Timeline").locator(".file").count(), 3);
  assert.equal(await card(page, "Timeline").locator(".file.accent").count(), 1);

  await openTab(page, "Queries");
  await shows(card(page, "Top queries"), /total > \$1/);
  await card(page, "Joins").getByRole("link", { name: "customers" }).click();
  await heading(page, "customers");
  await openTab(page, "Profile");
  await page.getByRole("img", { name: /: 2 rows; .*: 3 rows$/ }).waitFor();

  await visit(page, "tables/tarn.shop.readings/chunks");
  await shows(card(page, "Chunks").getByRole("row", { name: "readings_20200101" }), "Cold");
  await shows(card(page, "Policies"), "Tier after 1 year");
  await card(page, "Rollups").getByRole("link", { name: "daily" }).click();
  await heading(page, "_rollup_daily");

  await visit(page, "tables/tarn.shop.gone/versions");
  await shows(page, "Dropped");
  await shows(card(page, "Versions"), "deleted");

  await page.route("**/api/**", (route) => route.abort(), { times: 1 });
  await visit(page, ORDERS);
  await shows(page.getByRole("alert"), "The server did not answer");
  await page.getByRole("button", { name: "Try again" }).click();
  await heading(page, "orders");
});

scenario("a role sees nothing beyond its privileges", "web_bo", "", async (page) => {
  const main = page.getByRole("main");
  await heading(page, "2 tables");
  await page.getByRole("searchbox").fill("euros");
  await shows(page, "Nothing matches");
  await visit(page, ORDERS);
  await shows(page, "No such table");

  await visit(page, "tables/tarn.shop.customers");
  await shows(page, "People who have bought");
  assert.equal(await page.getByRole("button", { name: /Edit|Add a tag/ }).count(), 0);
  for (const [tab, text] of Object.entries({
    Sample: "without 2 columns",
    Profile: "Distinct",
    Queries: "No joins to show",
    Lineage: "No lineage to show",
  })) {
    await openTab(page, tab);
    await shows(main, text);
    assert.doesNotMatch(await main.innerText(), /orders|spending|classified|secret_note|email/);
  }

  await visit(page, "tables/tarn.shop.readings/chunks");
  await shows(page, "Your role may not read this");
  assert.doesNotMatch(await main.innerText(), /2020|daily/);
});

scenario("hostile names and descriptions stay text", "web_ada", "?q=%3Cimg", async (page) => {
  const name = "<img src=x onerror=alert(1)>/?#%'.&";
  const main = page.getByRole("main");
  await main.getByRole("link", { name }).click();
  await heading(page, name);
  await shows(main, '</p><img src="/loaded" onerror="alert(3)">');
  await page.getByRole("button", { name: "Edit the description of <b>column</b>" }).click();
  await page.keyboard.insertText("'); DROP TABLE orders; --<script>alert(6)</script>");
  await page.getByRole("button", { name: "Save" }).click();
  await shows(page.locator(".description"), "DROP TABLE orders; --<script>");
  const isInert = async () =>
    assert.equal(await main.locator("img, script, b, [onload]").count(), 0);
  for (const [tab, text] of Object.entries({
    Sample: "<script>alert(2)</script>",
    Profile: "<b>column</b>",
    Versions: "<script>alert(6)</script>",
    Lineage: "<i>view</i>",
  })) {
    await openTab(page, tab);
    await shows(main, text);
    await isInert();
  }
  await main.getByRole("link", { name: "<i>view</i>" }).click();
  await heading(page, "<i>view</i>");
  await openTab(page, "Columns");
  await shows(card(page, "Definition"), "<svg onload=alert(5)>");
  await isInert();
});
