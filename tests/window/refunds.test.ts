import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { openShop } from "../support/shop";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const PAYMENTS = `${labelled("Credit payments")} tbody tr`;
const DEBTS = `${labelled("Buyers in debt")} tbody tr`;
const CALL = labelled("Call");
const DIALOG = "[role=dialog]";

async function shopWithOneSale() {
  const { tollbar, newProspect } = await openShop();
  const app = await openWindow(tollbar);
  const buyer = await newProspect();
  await payWithPlayMoney(buyer.paymentUrl, "5");
  await buyer.call("echo");
  return { tollbar, app, buyer };
}

test("a payment is refunded in part and then in full, and what was spent shows as debt until it is repaid", async () => {
  const { tollbar, app, buyer } = await shopWithOneSale();
  await app.click("Payments");
  await app.click("Refund", PAYMENTS);
  await app.sees(`${DIALOG} h2`, "Refund $4.99 to");
  await app.fill("Amount", "6");
  await app.sees(DIALOG, "Only $5.00 is left");
  await app.seesOnly(`${DIALOG} [type=submit]:enabled`, []);
  await app.fill("Amount", "1,5");
  await app.photograph("refund-payment");
  await app.click("Refund $1.50", DIALOG);
  await app.seesOnly(DIALOG, []);
  await app.seesOnly(PAYMENTS, [/Credited .* \$1\.50 refunded of \$5\.00/]);
  await app.seesOnly(DEBTS, []);

  await app.click("Refund", PAYMENTS);
  await app.sees(`${DIALOG} h2`, "Refund $3.49 to");
  await app.click("All that is left", DIALOG);
  await app.click("Refund $3.50", DIALOG);
  await app.seesOnly(DIALOG, []);
  await app.seesOnly(PAYMENTS, [/Refunded .* \$5\.00 refunded/]);
  await app.seesOnly(`${PAYMENTS} button`, []);
  expect(await tollbar.earnings()).toMatchObject({ received_micros: 0, debt_micros: 10_000 });

  await app.click("Earnings");
  await app.sees(labelled("Debt"), "Buyers owe $0.01");
  await app.photograph("earnings-debt");
  await app.click("Review");
  await app.seesOnly(DEBTS, [/In debt .* −\$0\.01/]);
  await app.photograph("payments-debt");

  await payWithPlayMoney((await buyer.call("echo")).offer.payment_url, "5");
  await app.seesOnly(DEBTS, []);
  await app.shrinkToSmallest();
  await app.browser.$(PAYMENTS).scrollIntoView({ block: "center" });
  await app.photograph("smallest-refunds");
  expect(await app.cutOff("main :is(section, tr)")).toEqual([]);
});

test("a refund is of what is unspent unless the owner chooses more, and so leaves no debt", async () => {
  const { tollbar, app } = await shopWithOneSale();
  await app.click("Payments");
  await app.click("Refund", PAYMENTS);
  await app.sees(`${DIALOG} h2`, "Refund $4.99 to");
  await app.shrinkToSmallest();
  await app.photograph("refund-unspent");
  await app.click("Refund $4.99", DIALOG);
  await app.seesOnly(DIALOG, []);
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 10_000, unspent_micros: 0, debt_micros: 0 });

  await app.click("Refund", PAYMENTS);
  await app.sees(DIALOG, "Nothing is unspent");
  await app.seesOnly(`${DIALOG} [type=submit]:enabled`, []);
});

test("a call is refunded once from the feed", async () => {
  const { tollbar, app } = await shopWithOneSale();
  await app.click("Feed");
  await app.sees(labelled("Calls"), "Paid");
  await app.click("shop/echo", labelled("Calls"));
  await app.sees(CALL, "Refund this call");
  await app.photograph("refund-call");
  await app.click("Refund this call");
  await app.click("Refund $0.01", DIALOG);
  await app.sees(`${CALL} header`, "Refunded");
  expect(await tollbar.earnings()).toMatchObject({ earned_micros: 0, unspent_micros: 5_000_000 });

  await app.click("Older call");
  await app.click("Newer call");
  await app.sees(`${CALL} header`, "Refunded");
  await app.seesOnly(`${CALL} ${labelled("How this sale went")} button`, []);
});
