import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Provider } from "../support/provider";
import { addShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";

const TOKEN = "planted-Zk3j9XqL0pW7";

test("at debug the log tells of each server, sale and webhook, with no secret, key or argument", async () => {
  const tollbar = Tollbar.forTest();
  const log = () => readFileSync(join(tollbar.dataDir, "logs/tollbar.log"), "utf8");
  await tollbar.serve();
  const shop = await addShop(tollbar, "shop", ["--env", `API_TOKEN=${TOKEN}`]);
  const provider = await Provider.connect(tollbar);
  await shop.stranger.call("echo");
  expect(log()).not.toContain("DEBUG");

  await tollbar.run("log-level", "debug");
  const buyer = await shop.newProspect();
  await provider.pay(buyer.paymentUrl);
  await buyer.call("echo", { text: "a private matter" });
  await tollbar.restart();

  expect(await tollbar.json("log-level")).toBe("debug");
  for (const span of ["sale", "webhook", "server"]) expect(log()).toMatch(new RegExp(`DEBUG ${span}\\{`));
  for (const secret of [TOKEN, buyer.key, provider.secret, "a private matter"]) expect(log()).not.toContain(secret);
});
