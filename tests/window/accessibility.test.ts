import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { type AppWindow, labelled } from "./app-window";
import { expectAccessible } from "./axe";
import { openWindow } from "./desktop";
import { tollbarWith } from "./real-servers";

const DIALOG = "[role=dialog]";
// axe-core is slow, and each test runs it some twenty times.
const PATIENT = { timeout: 180_000 };

function checksOf(app: AppWindow) {
  async function check(selector: string, text: string) {
    await app.sees(selector, text);
    await app.seesOnly("[role=status]:has(.lucide-loader-circle)", []);
    await expectAccessible(app, text);
  }
  async function checkDialog(text: string) {
    await check(DIALOG, text);
    await app.press("Escape");
    await app.seesOnly(DIALOG, []);
  }
  return { check, checkDialog };
}

test("the empty screens and the window's dialogs have no serious axe-core findings", PATIENT, async () => {
  const tollbar = Tollbar.forTest();
  const mcpServers = { keyed: { command: "uvx", env: { KEY: "<YOUR_KEY>" } }, bad: {} };
  writeFileSync(join(tollbar.folder("home/.cursor"), "mcp.json"), JSON.stringify({ mcpServers }));
  const app = await openWindow(tollbar);
  const { check, checkDialog } = checksOf(app);

  await check("main", "Found 1 on this computer");
  await app.click("Review 1 server");
  await checkDialog("was left out");
  await app.click("Commands");
  await checkDialog("Go to");
  await app.command("Keyboard shortcuts");
  await checkDialog("Tab reaches everything else");
  for (const screen of ["Feed", "Earnings", "Buyers", "Payments", "Publish", "Settings"]) {
    await app.click(screen, "nav");
    await check("h1", screen);
  }
});

test("a server's tabs and dialogs have no serious axe-core findings", PATIENT, async () => {
  const tollbar = await tollbarWith("docs", "--sample", "docs");
  await tollbar.run("price", "set", "docs", "search_docs", "0.002");
  const app = await openWindow(tollbar);
  const { check, checkDialog } = checksOf(app);

  await check(labelled("Tools"), "search_docs");
  await app.click("Price all");
  await checkDialog("Price");
  await app.click("Price history");
  await check("main aside", "search_docs");
  await app.click("Logs");
  await check("[role=tab][aria-selected=true]", "Logs");
  await app.click("Settings", "main");
  await check("main", "Publish");
  await app.command("Remove docs");
  await checkDialog("Remove docs?");
});

test("Publish and the backups' dialogs have no serious axe-core findings", PATIENT, async () => {
  const { tollbar } = await openShop();
  await tollbar.run("backup");
  const app = await openWindow(tollbar);
  const { check, checkDialog } = checksOf(app);

  await app.click("Publish", "nav");
  await app.click("SSH");
  await check(labelled("Go-live checklist"), "shop is not published");
  await app.click("Publish shop");
  await checkDialog("remember anything");
  await app.click("Settings", "nav");
  await check(labelled("Backup files"), "Restore");
  await app.click("Move to another computer");
  await checkDialog("for good");
  await app.click("Restore a file");
  await checkDialog("verified first");
});

test("the screens with sales on them have no serious axe-core findings", PATIENT, async () => {
  const { tollbar, stranger, newBuyer } = await openShop();
  await stranger.call("echo");
  await (await newBuyer()).call("echo", { text: "hello" });
  await tollbar.run("try", "shop", "echo", "{}");
  const app = await openWindow(tollbar);
  const { check, checkDialog } = checksOf(app);

  await app.click("Feed");
  await app.click("shop/echo", labelled("Calls"));
  await check(labelled("Call"), "How this sale went");
  await app.click("Earnings");
  await check("main", "echo");
  await app.click("Export");
  await check("body", "CSV");
  await app.press("Escape");
  await app.click("Buyers", "nav");
  await app.click("buyer", labelled("Buyers"));
  await check("main aside", "Balance");
  await app.click("Issue", "main header");
  await checkDialog("Issue a test key");
  await app.click("Payments", "nav");
  for (const rail of ["Agent wallets", "Stripe"]) await app.click("Set up", `[aria-label*="${rail}"]`);
  await check("main", "Receiving address");
});
