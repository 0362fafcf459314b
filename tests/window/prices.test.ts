import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

test("each way of setting a price applies to the next call, and Esc changes nothing", async () => {
  const { tollbar, stranger } = await openShop();
  const app = await openWindow(tollbar);
  const asked = async () => (await stranger.call("echo")).offer.price_micros;

  await app.click("Change the price of echo");
  await app.fill("Price of echo", "9");
  await app.press("Escape");
  expect(await asked()).toBe(10_000);

  // The focus is back on the price, so the keyboard alone can go on.
  await app.press("Enter");
  await app.browser.keys(".25");
  await app.sees(labelled("Tools"), "Was $0.01. Each call will cost $0.25.");
  await app.photograph("prices");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$0.25 for each call");
  expect(await asked()).toBe(250_000);

  await app.click("Free", labelled("Access to echo"));
  await app.sees(labelled("Tool"), "Free for every buyer");
  expect((await stranger.call("echo")).status).toBe(200);

  await app.click("Hidden", labelled("Access to echo"));
  await app.sees(labelled("Tool"), "Hidden from buyers");
  expect(await stranger.toolNames()).not.toContain("echo");

  await app.click("Price all");
  await app.fill("Price per call", "$2");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$2.00 for each call");
  expect(await asked()).toBe(2_000_000);
});

test("a test purchase that fails says so and earns nothing, and raw JSON is sent as typed", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);

  await app.fill("Filter tools", "fail");
  await app.seesOnly(`${labelled("Tools")} tbody tr`, ["fail"]);
  await app.click("fail");
  await app.click("Raw JSON");
  await app.fill("Arguments as JSON", '{"id":12345678901234567890}');
  await app.click("Test as a buyer");

  await app.sees(`${labelled("How the test went")} [role=status]`, "Failed");
  expect(fixture.received().at(-1)).toContain('"id":12345678901234567890');
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 0 });
  await app.photograph("test-failed");
});

test("edits in raw JSON come back to the form, and what the form cannot hold stays raw", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);

  await app.click("Raw JSON");
  await app.fill("Arguments as JSON", '{"text":"typed raw","extra":1}');
  await app.click("Raw JSON");
  await app.sees("[role=alert]", "The form cannot hold “extra”");
  expect(await app.valueOf("Arguments as JSON")).toContain('"extra":1');

  await app.fill("Arguments as JSON", '{"text":"typed raw"}');
  await app.click("Raw JSON");
  expect(await app.valueOf("text")).toBe("typed raw");
  await app.click("Test as a buyer");
  await app.sees(labelled("Result"), "typed raw");
  expect(fixture.runs()).toMatchObject([{ arguments: { text: "typed raw" } }]);
});
