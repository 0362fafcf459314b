import { test } from "vitest";
import { altered, Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

test("a payment that does not match its checkout is pointed out, and counted nowhere", async () => {
  const { tollbar, newProspect } = await openShop();
  const provider = await Provider.connect(tollbar);
  const app = await openWindow(tollbar);
  await app.click("Earnings");
  await app.sees(labelled("Received"), "$0.00");

  const payment = await provider.collect((await newProspect()).paymentUrl, "5");
  await provider.report(altered(payment, { amount_micros: 4_000_000 }));

  await app.sees("[role=note]", "1 payment held for you");
  await app.sees(labelled("Received"), "$0.00");
  await app.photograph("held-payment");
  await app.click("Review");
  await app.sees(labelled("Credit payments"), "Held");
});

test("profit is what was earned less what calls cost, the free ones included", async () => {
  const { tollbar, stranger, newProspect } = await openShop();
  const buyer = await newProspect();
  await (await Provider.connect(tollbar)).pay(buyer.paymentUrl, "5");
  await tollbar.run("price", "set", "shop", "echo", "0.01", "--free-per-day", "1", "--cost", "0.002");
  for (const caller of [stranger, buyer, buyer]) await caller.call("echo");
  const app = await openWindow(tollbar);
  await app.click("Earnings");

  await app.sees(labelled("Profit"), "$0.004 Less $0.006 costs, $0.00 fees");
  await app.sees(labelled("Costs"), "The free tier took $0.004");
  await app.photograph("profit");
});
