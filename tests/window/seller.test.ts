import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const PAGES = labelled("Your pages");

test("what the seller types reaches the storefront that the server links to", async () => {
  const app = await openWindow((await openShop()).tollbar);
  await app.sees("main header a", "Storefront");
  const storefront = (await app.browser.$("main header a").getAttribute("href")) ?? "";
  expect(storefront).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/s\/shop$/);
  await app.photograph("storefront-link");

  await app.click("Payments");
  await app.click("Edit", PAGES);
  await app.fill("Name", "<b>Ada</b> Tools");
  await app.fill("Contact", "ada@example.com");
  await app.fill("Credit on offer", "3 lots");
  await app.click("Save", PAGES);
  await app.sees(`${PAGES} [role=alert]`, '"lots" is not an amount');
  await app.photograph("seller-form");
  await app.fill("Credit on offer", "3, 7.50");
  await app.click("Save", PAGES);
  await app.seesOnly(`${PAGES} dd`, ["<b>Ada</b> Tools", /^ada@example\.com$/, "$3.00 · $7.50"]);

  const page = await (await fetch(storefront, { headers: { accept: "text/html" } })).text();
  expect(page).toContain("$7.50");
  expect(page).toContain("Ada");
  expect(page).not.toContain("<b>Ada");

  await app.click("Edit", PAGES);
  await app.fill("Contact", " ");
  await app.click("Save", PAGES);
  await app.seesOnly(`${PAGES} dt`, ["Name", "Credit on offer"]);
});
