import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BuyerView } from "../../ui/src/api/generated";
import { parseCsv } from "../reports/books";
import { DAY, serveAtNoon } from "../support/gateway";
import { Provider, refundOf } from "../support/provider";
import { addShop } from "../support/shop";
import type { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";

const PANE = labelled("Behind the figure");
const RECORDS = `${PANE} li`;
const rowsOf = (table: string) => `${labelled(table)} tbody tr`;

/** Acme has paid $5, and has bought `echo` for $0.25 and then `search` for $0.55. */
async function twoSales() {
  const { tollbar, clock } = await serveAtNoon();
  const shop = await addShop(tollbar, "shop");
  await tollbar.run("price", "set", "shop", "echo", "0.25");
  await tollbar.run("price", "set", "shop", "search", "0.55");
  const provider = await Provider.connect(tollbar);
  const buyer = await shop.newProspect();
  const payment = await provider.collect(buyer.paymentUrl, "5");
  await provider.report(payment, clock.now());
  const [{ id }] = await tollbar.json<[BuyerView]>("buyer", "list");
  await tollbar.run("buyer", "set", id, "--label", "Acme");
  for (const tool of ["echo", "search"]) await buyer.call(tool);
  const takeBack = () => provider.report(refundOf(payment, 5_000_000), clock.now());
  const today = () => clock.now().toISOString().slice(0, 10);
  return { tollbar, clock, buyer, takeBack, today, app: await openWindow(tollbar) };
}

async function exportPane(app: AppWindow, tollbar: Tollbar) {
  await app.click("Export as CSV");
  await app.sees(labelled("Export"), /Saved .* Show in folder/);
  const [name = ""] = await app.texts(`${labelled("Export")} code`);
  await app.click("Dismiss", labelled("Export"));
  await app.seesOnly(labelled("Export"), []);
  return { name, rows: parseCsv(readFileSync(join(tollbar.home, "Downloads", name))) };
}

test("a refunded call shows in the feed, behind Earned, by buyer and in the buyer's pane", async () => {
  const { tollbar, app } = await twoSales();
  await app.click("Feed", "nav");
  await app.sees(rowsOf("Calls"), "Paid shop/echo");
  await tollbar.run("call", "refund", "1");
  await app.sees(rowsOf("Calls"), /Paid shop\/search.*\n.*Refunded shop\/echo/);
  await app.click("shop/echo", labelled("Calls"));
  await app.sees(labelled("How this sale went"), /Charged \$0\.25 .* Refunded \$0\.25/);
  await app.photograph("feed-refunded");

  await app.click("Earnings", "nav");
  await app.sees(labelled("Earned"), "$0.55 From 2 paid calls, less $0.25 refunded");
  await app.click("Buyer", labelled("Break down by"));
  await app.seesOnly(rowsOf("By buyer"), [/Acme 2 .*\$0\.55/]);
  await app.photograph("earnings-refund-by-buyer");
  await app.click("Earned:");
  const rows = [/shop\/echo −\$0\.25 .*Refund/, /shop\/search \$0\.55/, /shop\/echo Refunded \$0\.25/];
  await app.seesOnly(RECORDS, rows);
  await app.sees(PANE, "That is all: 2 paid calls, 1 refund.");
  await app.photograph("earnings-refund");
  await app.click("Acme", PANE);
  await app.seesOnly(`${labelled("Paid calls")} li`, rows);
  await app.sees(labelled("Balance"), "Spent in all $0.55");

  await app.click("Payments", "nav");
  await app.seesOnly(rowsOf("Credit payments"), ["Acme"]);
});

test("the table of buyers follows a refund, as the total above it does", async () => {
  const { tollbar, app } = await twoSales();
  await app.click("Earnings", "nav");
  await app.click("Buyer", labelled("Break down by"));
  await app.seesOnly(rowsOf("By buyer"), ["Acme 2 $0.80 $0.80"]);
  await tollbar.run("call", "refund", "1");

  await app.seesOnly(rowsOf("By buyer"), ["Acme 2 $0.80 $0.25 $0.55"]);
  await app.click("$0.55", `${labelled("By buyer")} tfoot`);
  await app.sees(PANE, /All buyers .* 2 paid calls, 1 refund/);
  await app.click("Close", PANE);
  await app.shrinkToSmallest();
  expect(await app.cutOff("main :is(header, section, tr)")).toEqual([]);
});

test("a pane exports what it shows, whatever is sold or refunded meanwhile, under its days' name", async () => {
  const { tollbar, app, buyer, takeBack, today } = await twoSales();
  await app.click("Earnings", "nav");
  await app.click("shop/echo", labelled("By item"));
  await app.seesOnly(RECORDS, ["shop/echo"]);
  for (let sale = 0; sale < 3; sale++) await buyer.call("echo");
  await tollbar.run("call", "refund", "1");

  const { name, rows } = await exportPane(app, tollbar);
  expect(rows).toMatchObject([{ call_id: "1", refunded: "false" }]);
  expect(name).toMatch(new RegExp(`^tollbar-test-calls-[\\d-]{10}-to-${today()}\\.csv$`));

  await app.click("Received:");
  await app.seesOnly(RECORDS, ["Payment $5.00"]);
  await takeBack();
  expect((await exportPane(app, tollbar)).rows).toMatchObject([{ kind: "payment" }]);
});

test("a day with only a refund shows it", async () => {
  const { tollbar, clock, app, today } = await twoSales();
  clock.advance(DAY);
  await tollbar.run("call", "refund", "1");
  await app.click("Earnings", "nav");
  await app.click("Date range");
  await app.fill("From", today());
  await app.fill("To", today());
  await app.press("Enter");

  await app.seesOnly(rowsOf("By item"), [/shop\/echo 0 .*−\$0\.25/]);
  await app.photograph("earnings-only-a-refund");
  await app.click("Earned:");
  await app.seesOnly(RECORDS, ["shop/echo −$0.25"]);
  expect((await exportPane(app, tollbar)).name).toBe(`tollbar-test-calls-${today()}.csv`);
});

test("a removed server is marked, and stays apart from a new one of its name", async () => {
  const { tollbar, app, buyer } = await twoSales();
  await buyer.call("fail");
  await app.click("Earnings", "nav");
  await app.click("Server", labelled("Break down by"));
  await app.seesOnly(rowsOf("By server"), [/^shop 2/]);
  await tollbar.run("server", "remove", "shop");
  await app.seesOnly(rowsOf("By server"), ["shop (removed"]);
  await addShop(tollbar, "shop");
  await buyer.call("echo");

  await app.seesOnly(rowsOf("By server"), [/^shop \(removed \w{4}\) 2 \$0\.80/, /^shop 1 \$0\.01/]);
  await app.photograph("earnings-removed-server");
  await app.click("$0.01", labelled("By server"));
  await app.seesOnly(RECORDS, ["shop/echo $0.01"]);
  expect((await exportPane(app, tollbar)).rows).toMatchObject([{ server_removed: "false" }]);
  await app.click("shop (removed", labelled("By server"));
  await app.seesOnly(RECORDS, [")/search $0.55", ")/echo $0.25"]);

  await app.click("Failed:", PANE);
  await app.seesOnly(rowsOf("Calls"), [/shop \(removed \w{4}\)\/fail/]);
  await app.click("shop (removed", labelled("Calls"));
  await app.sees(labelled("Call"), "View buyer");
  expect((await app.texts(labelled("Call"))).join()).not.toMatch(/Edit price|Run again/);
});

test("a gift that covers a debt ends it on every screen", async () => {
  const { tollbar, app, takeBack } = await twoSales();
  await takeBack();
  await app.click("Earnings", "nav");
  await app.sees(labelled("Debt"), "Buyers owe $0.80");
  await tollbar.run("buyer", "credit", "Acme", "0.50");
  await app.sees(labelled("Debt"), "Buyers owe $0.30");
  await app.click("Review");
  await app.seesOnly(rowsOf("Buyers in debt"), [/Acme .* −\$0\.30/]);

  await tollbar.run("buyer", "credit", "Acme", "1");
  await app.seesOnly(rowsOf("Buyers in debt"), []);
  await app.click("Earnings", "nav");
  await app.sees(labelled("Earned"), "$0.00");
  await app.seesOnly(labelled("Debt"), []);
});
