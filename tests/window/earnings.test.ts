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
