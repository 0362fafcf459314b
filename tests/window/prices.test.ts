import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";
import { LAST_CHANGE, SUMMARY, tick } from "./pricing";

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
  await app.sees(labelled("Tool"), "$0.25 per call.");
  expect(await asked()).toBe(250_000);

  await app.click("Free", labelled("Access to echo"));
  await app.sees(labelled("Tool"), "echo Free.");
  expect((await stranger.call("echo")).status).toBe(200);

  await app.click("Hidden", labelled("Access to echo"));
  await app.sees(labelled("Tool"), "Hidden from buyers");
  expect(await stranger.toolNames()).not.toContain("echo");

  await app.click("Price all");
  await app.fill("Price per call", "$2");
  await app.press("Enter");
  await app.sees(labelled("Tool"), "$2.00 per call.");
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

test("ticked tools are priced as one change that keeps their rules, and one Undo takes it back", async () => {
  const { tollbar, stranger } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "3", "--when", "len(text) > 5");
  const app = await openWindow(tollbar);
  const asked = async (name: string, text = "") => (await stranger.call(name, { text })).offer.price_micros;
  const allAsked = () => Promise.all([asked("echo"), asked("echo", "a long one"), asked("unique"), asked("search")]);

  await app.sees(LAST_CHANGE, "Click a price");
  await tick(app, "Select echo");
  await tick(app, "Select unique");
  await app.click("Price 2 selected");
  await app.fill("Price per call", "lots");
  await app.press("Enter");
  await app.sees("[role=dialog] [role=alert]", "lots");
  await app.fill("Price per call", "0.5");
  await app.fill("Cost to you per call", "0.1");
  await app.photograph("price-selected");
  await app.press("Enter");
  await app.sees(LAST_CHANGE, "Changed 2 prices.");
  await app.sees(labelled("Cost and margin"), "80% at $0.50");
  expect(await allAsked()).toEqual([500_000, 3_000_000, 500_000, 10_000]);

  await app.click("Undo", LAST_CHANGE);
  await app.sees(LAST_CHANGE, "Restored 2 prices.");
  expect(await allAsked()).toEqual([10_000, 3_000_000, 10_000, 10_000]);

  await app.fill("Filter tools", "search");
  await tick(app, "Select all shown");
  await app.click("Price 1 selected");
  await app.fill("Free calls per buyer", "1");
  await app.press("Enter");
  await app.sees(LAST_CHANGE, "Saved search: 1 free a day, then $0.01 per call.");
  expect([(await stranger.call("search")).status, (await stranger.call("search")).status]).toEqual([200, 402]);
});

test("the history tells each change, and undoes an older one whose price is still in force", async () => {
  const { tollbar, stranger } = await openShop();
  await tollbar.run("price", "set", "shop", "echo", "0.02");
  await tollbar.run("price", "set", "shop", "unique", "0.03");
  const app = await openWindow(tollbar);
  const edits = `${labelled("Price history")} li`;
  const asked = async (name: string) => (await stranger.call(name)).offer.price_micros;

  await app.click("Price history");
  await app.seesOnly(edits, [
    "Undo unique $0.03 per call. Was: $0.01 per call.",
    "Undo echo $0.02 per call. Was: $0.01 per call.",
    /^(?!.*Undo).*Was: Hidden/,
  ]);
  await app.click("Undo", `${edits}:nth-child(2)`);
  await app.sees(`${edits}:first-child`, "Restored Redo echo $0.01 per call. Was: $0.02 per call.");
  await app.photograph("price-history");
  expect([await asked("echo"), await asked("unique")]).toEqual([10_000, 30_000]);

  await app.click("Redo", LAST_CHANGE);
  await app.click("echo");
  await app.sees(SUMMARY, "$0.02 per call.");
  expect(await asked("echo")).toBe(20_000);

  await app.click("unique");
  await app.click("Price history of unique");
  await app.seesOnly(edits, ["unique $0.03 per call.", "Was: Hidden"]);
});
