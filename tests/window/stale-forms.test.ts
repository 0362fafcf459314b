import { expect, test } from "vitest";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

test("saving a server's command undoes nothing that was set elsewhere while it was being edited", async () => {
  const { tollbar, fixture } = await openShop({ flags: ["--env", "DATASET=customers"] });
  const app = await openWindow(tollbar);
  await app.click("Settings", "main");
  await app.click("Environment variable");
  await app.type("REGION");
  await app.fill("Value of REGION", "eu");

  const cwd = tollbar.folder("moved");
  await tollbar.run("server", "set", "shop", "--env", "DATASET=orders", "--env", "API_KEY=new", "--cwd", cwd);
  await app.click("Save and restart", labelled("Command"));
  await app.sees(labelled("Command"), "Saved");
  expect(fixture.starts().at(-1)).toMatchObject({ cwd, env: { DATASET: "orders", API_KEY: "new", REGION: "eu" } });
});

test("saving the seller's name or a buyer's cap undoes nothing that was set elsewhere", async () => {
  const { tollbar } = await openShop();
  const { buyer } = await tollbar.createKey("ada");
  const app = await openWindow(tollbar);

  await app.click("Payments");
  await app.click("Edit", labelled("Your pages"));
  await app.fill("Name", "Ada Tools");
  await tollbar.run("seller", "--tagline", "Set elsewhere");
  await app.click("Save", labelled("Your pages"));
  await app.sees(`${labelled("Your pages")} dd`, "Ada Tools");
  expect.soft(await tollbar.json("seller")).toMatchObject({ tagline: "Set elsewhere" });

  await app.click("Buyers");
  await app.click("ada");
  await app.click("Edit terms");
  await app.fill("Daily cap", "2");
  await tollbar.run("buyer", "set", buyer, "--discount", "20");
  await app.click("Save", "[role=dialog]");
  await app.sees(labelled("Terms"), "$2.00");
  expect(await tollbar.buyer(buyer)).toMatchObject({ discount_percent: 20, daily_cap_micros: 2_000_000 });
});
