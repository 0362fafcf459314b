import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { Key } from "webdriverio";
import type { BuyerReport, EarningsReport, ServerView } from "../../ui/src/api/generated";
import { formatCount } from "../../ui/src/format/count";
import { formatMoney } from "../../ui/src/format/money";
import { Clock, HOUR, MINUTE } from "../support/clock";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { Provider } from "../support/provider";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { expectAccessible } from "./axe";
import { openWindow } from "./desktop";

const PANE = labelled("Behind the figure");
const RECORDS = `${PANE} li`;
const PICKER = labelled("Date range");
const rowsOf = (table: string) => `${labelled(table)} tbody tr`;
const downloads = (tollbar: Tollbar) => join(tollbar.home, "Downloads");
const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);

function inIndia(): Tollbar {
  const tollbar = Tollbar.forTest();
  tollbar.env.TZ = "Asia/Kolkata";
  return tollbar;
}

/** A year of sales by 1,000 tools. */
async function busyYear(): Promise<Tollbar> {
  const tollbar = inIndia();
  const add = async (name: string) =>
    `${(await tollbar.json<ServerView>("server", "add", name, "--sample", "docs")).id} ${name}`;
  const [docs, warehouse, market] = [await add("docs"), await add("warehouse"), await add("market")];
  const known = [`${docs} search_docs`, `${warehouse} run_query`, `${docs} summarize_page`, `${docs} answer_question`];
  const products = [...known, ...Array.from({ length: 996 }, (_, number) => `${market} quote_${number}`)];
  const fill = join(dirname(binaryPath("tollbar")), "examples/fill");
  await new Program(fill, [join(tollbar.dataDir, "ledger-test.db"), "4000", "120"], {
    stdin: products.join("\n"),
  }).output();
  await tollbar.serve();
  return tollbar;
}

async function openEarnings(tollbar: Tollbar): Promise<AppWindow> {
  const app = await openWindow(tollbar);
  await app.click("Earnings", "nav");
  return app;
}

async function showDays(app: AppWindow, from: string, to: string): Promise<void> {
  await app.click("Date range");
  await app.fill("From", from);
  await app.fill("To", to);
  await app.press("Enter");
}

/** Waits for the export to end, and takes its file out of the Downloads folder. */
async function takeExport(app: AppWindow, tollbar: Tollbar): Promise<string> {
  await app.sees(labelled("Export"), /Saved .* Show in folder/);
  const [name = ""] = await app.texts(`${labelled("Export")} code`);
  const text = readFileSync(join(downloads(tollbar), name), "utf8");
  await app.click("Dismiss", labelled("Export"));
  await app.seesOnly(labelled("Export"), []);
  return text;
}

async function exported(app: AppWindow, tollbar: Tollbar, subject: string, format: string): Promise<string> {
  await app.click("Export", "main header");
  await app.click(subject, "[role=dialog]");
  await app.click(format, "[role=dialog]");
  await app.click("Save to Downloads");
  return takeExport(app, tollbar);
}

const csvRows = (text: string) => parse<Record<string, string>>(text, { columns: true, bom: true });

test("a day ends at local midnight in a half-hour zone, in the window, the CLI and the exports alike", async () => {
  const tollbar = inIndia();
  const clock = new Clock(tollbar);
  const start = new Date(Date.now() + 24 * HOUR * 1000);
  // Ten minutes before midnight in India.
  clock.advance(Math.round((start.setUTCHours(18, 20, 0) - Date.now()) / 1000));
  const [eve = "", day = ""] = [start, new Date(+start + 24 * HOUR * 1000)].map((at) => at.toISOString().slice(0, 10));
  await openShop({ tollbar });
  await tollbar.run("try", "shop", "echo");
  clock.advance(20 * MINUTE);
  await tollbar.run("try", "shop", "unique");
  await tollbar.run("try", "shop", "unique");
  const app = await openEarnings(tollbar);

  await app.click("Date range");
  await app.sees(PICKER, "GMT+5:30");
  await app.press("Escape");
  await showDays(app, eve, eve);
  await app.sees(labelled("Earned"), "$0.01 From 1 paid call");
  await app.sees(`${labelled("Earned per hour")} li:last-child`, "23:00: $0.01");
  await app.browser.$(`${labelled("Earned per hour")} li:nth-last-child(2) button`).click();
  await app.sees(PANE, /22:00 .* No paid calls here/);
  await app.browser.$(`${labelled("Earned per hour")} li:last-child button`).click();
  await app.seesOnly(RECORDS, [/shop\/echo \$0\.01 .* 23:5\d/]);

  await showDays(app, day, day);
  await app.sees(labelled("Earned"), "$0.02 From 2 paid calls");
  const report = await tollbar.json<EarningsReport>("earnings", "--from", day, "--to", day);
  expect(report.total).toMatchObject({ earned_micros: 20_000, paid_calls: 2 });
  await app.sees(labelled("Received"), formatMoney(report.received_micros));
  await app.click("Earned:");
  await app.seesOnly(RECORDS, [/shop\/unique \$0\.01 .* 00:1\d/, /shop\/unique \$0\.01 .* 00:1\d/]);

  const calls = csvRows(await exported(app, tollbar, "Calls", "CSV"));
  expect(calls.map((call) => call.name)).toEqual(["unique", "unique"]);
  expect(calls[0]?.time).toMatch(new RegExp(`^${day}T00:1.*\\+05:30$`));
});

test("a busy year's figures agree with the CLI and with every export", { timeout: 180_000 }, async () => {
  const tollbar = await busyYear();
  const app = await openEarnings(tollbar);
  await app.sees(labelled("Earned per day"), "search_docs");
  await app.photograph("earnings-full");
  await app.click("Date range");
  await app.sees(`${PICKER} table`, "15");
  await app.photograph("earnings-range");
  await expectAccessible(app, "the date range");
  await app.click("All time");

  const allTime = await tollbar.earnings();
  await app.sees(labelled("Earned"), `${formatMoney(allTime.earned_micros)} From 4,000 paid calls`);
  await app.sees(labelled("Profit"), formatMoney(allTime.profit_micros));
  await app.sees(labelled("Received"), formatMoney(allTime.received_micros));
  await app.sees(labelled("Unspent credit"), formatMoney(allTime.unspent_micros));

  const { items, servers } = await tollbar.json<EarningsReport>("earnings", "--by", "tool");
  const sold = ({ paid_calls, earned_micros }: { paid_calls: number; earned_micros: number }) =>
    `${formatCount(paid_calls)} ${formatMoney(earned_micros)}`;
  const tools = items.map(({ server, name, figures }) => `${server}/${name} ${sold(figures)}`);
  await app.seesOnly(rowsOf("By item"), tools.slice(0, 5));
  await app.click("Show 50 more", labelled("Breakdown"));
  await app.seesOnly(rowsOf("By item"), tools.slice(0, 55));
  await app.click("Server", labelled("Break down by"));
  await app.seesOnly(
    rowsOf("By server"),
    servers.map(({ server, figures }) => `${server} ${sold(figures)}`),
  );
  await app.click("Buyer", labelled("Break down by"));
  const { buyers } = await tollbar.json<BuyerReport>("earnings", "--by", "buyer");
  await app.seesOnly(rowsOf("By buyer"), buyers.slice(0, 5).map(sold));
  await app.click("Rail", labelled("Break down by"));
  await app.seesOnly(rowsOf("By rail"), [`Test checkout 120 ${formatMoney(allTime.received_micros)}`]);

  type Rows = Record<string, number | string>[];
  const total = (rows: Rows, column: string) => sum(rows.map((row) => Number(row[column])));
  const calls: Rows = JSON.parse(await exported(app, tollbar, "Calls", "JSON"));
  expect([calls.length, total(calls, "earned_micros")]).toEqual([4000, allTime.earned_micros]);
  const payments: Rows = JSON.parse(await exported(app, tollbar, "Payments", "JSON"));
  expect(total(payments, "amount_micros")).toBe(allTime.received_micros);
  const statement: Rows = JSON.parse(await exported(app, tollbar, "Monthly statement", "JSON"));
  const months = statement.filter(({ line }) => line === "total");
  expect(total(months, "profit_micros")).toBe(allTime.profit_micros);

  // The calls behind a tool come a page at a time, and few of them are drawn.
  await app.click("Tool", labelled("Break down by"));
  await app.click("docs/search_docs", labelled("By item"));
  const paidCalls = items.find(({ name }) => name === "search_docs")?.figures.paid_calls ?? 0;
  expect(paidCalls).toBeGreaterThan(200);
  await app.sees(RECORDS, "docs/search_docs $0.002");
  await app.photograph("earnings-drill");
  await expectAccessible(app, "the calls behind a tool");
  const scrollToEnd = async () => {
    await app.browser.execute((pane) => document.querySelector(`${pane} [role=status]`)?.scrollIntoView(), PANE);
    return app.texts(`${PANE} [role=status]`);
  };
  await expect.poll(scrollToEnd, { timeout: 30_000 }).toEqual([`That is all: ${formatCount(paidCalls)} paid calls.`]);
  expect((await app.texts(RECORDS)).length).toBeLessThan(30);
  await app.click("Export as CSV");
  const names = csvRows(await takeExport(app, tollbar)).map((call) => call.name);
  expect(names).toEqual(Array(paidCalls).fill("search_docs"));

  await app.shrinkToSmallest();
  await app.photograph("smallest-earnings-drill");
  expect(await app.cutOff("main :is(header, section, tr, dl, footer)")).toEqual([]);
  await app.click("Close", PANE);
  await app.click("Earned:");
  await app.press("Escape");
  await app.photograph("smallest-earnings-full");
  expect(await app.cutOff("main :is(header, section, tr)")).toEqual([]);
});

/** Two paid calls, a failed one, and two 402s, of which one was paid. */
async function smallShop() {
  const { tollbar, stranger, newProspect } = await openShop();
  const buyer = await newProspect();
  await (await Provider.connect(tollbar)).pay(buyer.paymentUrl, "5");
  await stranger.call("unique");
  for (const tool of ["echo", "echo", "fail"]) await buyer.call(tool);
  const app = await openEarnings(tollbar);
  await app.sees(labelled("Earned"), "$0.02");
  return { tollbar, app };
}

test("each figure is explained, and opens what is behind it", async () => {
  const { tollbar, app } = await smallShop();
  await app.click("About unspent credit");
  await app.sees(labelled("Meaning"), "whatever the date range");
  await app.press("Escape");

  await app.click("Received:");
  await app.seesOnly(RECORDS, [/Payment \$5\.00 .* Custom provider/]);
  await app.click("Profit:");
  await app.seesOnly(RECORDS, ["shop/echo $0.01", "shop/echo $0.01"]);
  await app.click("Close", PANE);

  await app.seesOnly(rowsOf("Funnel per tool"), ["shop/echo 1 1 1 100%", "shop/fail 0 0 0 –", "shop/unique 1 0 0 0%"]);
  await app.seesOnly(rowsOf("Errors and latency"), [/echo 0 0% \d.* ≤/, "fail 1 100%", "unique 0 – –"]);
  await app.click("Error rate", labelled("Chart"));
  await app.sees(labelled("Error rate per day"), "33.3%, 1 failed call");
  await app.click("Latency", labelled("Chart"));
  await app.sees(labelled("Latency per day"), /Mean \d/);
  await app.click("Error rate", labelled("Errors and latency"));
  await app.sees(`${rowsOf("Errors and latency")}:first-child`, "shop/fail");
  await app.photograph("earnings-per-tool");

  await app.click("100%", labelled("Errors and latency"));
  await app.seesOnly(rowsOf("Calls"), ["shop/fail"]);
  await app.click("Earnings", "nav");
  await app.click("402 sent:");
  await app.seesOnly(rowsOf("Calls"), ["shop/unique", "shop/echo"]);

  // This pays through a second rail.
  await tollbar.run("try", "shop", "echo");
  await app.click("Earnings", "nav");
  await app.click("Rail", labelled("Break down by"));
  await app.sees(labelled("By rail"), "Test checkout");
  await app.click("Custom provider", labelled("By rail"));
  await app.seesOnly(RECORDS, ["Custom provider"]);
  await app.click("Export as CSV");
  expect(csvRows(await takeExport(app, tollbar))).toMatchObject([{ rail: "custom" }]);

  for (const [figure, screen] of [
    ["Unspent credit:", "Buyers"],
    ["Pending:", "Payments"],
  ] as const) {
    await app.click("Earnings", "nav");
    await app.click(figure);
    await app.sees("main h1", screen);
  }
});

test("the chart, the tables and the pane work by keyboard", async () => {
  const { app } = await smallShop();
  const FOCUSED = ":focus";
  await app.click("Latency", labelled("Chart"));
  await app.click("Calls", labelled("Chart"));
  for (let stop = 0; stop < 3; stop++) await app.press("Tab");
  await app.browser.keys(Key.ArrowLeft);
  await app.sees(FOCUSED, ": 0 calls");
  await app.browser.keys(Key.End);
  await app.sees(FOCUSED, ": 3 calls");
  await app.photograph("earnings-calls");
  await app.press("Enter");
  await app.seesOnly(RECORDS, ["shop/echo", "shop/echo"]);
  await app.press("Escape");
  await app.seesOnly(PANE, []);
  await app.sees(FOCUSED, ": 3 calls");

  // Past the four ways to break down, to the table.
  for (let stop = 0; stop < 5; stop++) await app.press("Tab");
  await app.browser.keys(Key.ArrowRight);
  await app.browser.keys(Key.ArrowRight);
  await app.sees(FOCUSED, "$0.02");
  await app.press("Enter");
  await app.sees(`${PANE} h2`, "shop/echo");
});

test("a day that does not exist, an empty period and a failed export each say what to do next", async () => {
  const { tollbar, app } = await smallShop();
  await showDays(app, "2021-02-30", "2021-03-01");
  await app.sees(PICKER, "Write a day as 2027-01-31.");
  await app.fill("From", "2021-03-09");
  await app.press("Enter");
  await app.sees("main header", "Mar 1, 2021 – Mar 9, 2021");
  await app.sees("main", "No test sales in this period");
  await app.photograph("earnings-empty");
  await app.click("Date range");
  for (const day of ["Wednesday, March 17", "Friday, March 12"]) await app.click(day, PICKER);
  await app.click("Apply");
  await app.sees("main header", "Mar 12, 2021 – Mar 17, 2021");
  await app.click("Show all time");
  await app.sees(labelled("Earned"), "$0.02");

  writeFileSync(downloads(tollbar), "a file where the folder should be");
  await app.click("Export", "main header");
  await app.sees("[role=dialog]", "Monthly statement");
  await app.photograph("earnings-export");
  await app.click("Save to Downloads");
  await app.sees("[role=alert]", /Cannot write .* export again/);
  rmSync(downloads(tollbar));
  expect(csvRows(await exported(app, tollbar, "Payments", "CSV"))).toHaveLength(1);
  expect(readdirSync(downloads(tollbar))).toHaveLength(1);
});
