import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { BackupMade, BackupsView, Status } from "../../ui/src/api/generated";
import { Disk } from "../support/disk";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const DIALOG = "[role=dialog]";
const BACKUPS = labelled("Backups");
const BANNER = "main > [role=alert]";
const PASSPHRASE = "a made-up passphrase";

/** A shop with one buyer that is not serving, so that the window will. */
async function closedShop() {
  const { tollbar, newBuyer } = await openShop();
  const { issued } = await newBuyer();
  await tollbar.run("backups", "--daily", "no");
  await tollbar.owner.end("SIGTERM");
  return { tollbar, issued };
}

test("a backup made in Settings is restored from the list, paused until its owner resumes", async () => {
  const { tollbar, issued } = await closedShop();
  const app = await openWindow(tollbar);
  const call = async () => (await (await app.strangerTo("shop")).withKey(issued.key).call("echo")).status;
  await app.click("Settings", "nav");
  await app.sees(BACKUPS, "No backups in this folder yet");

  await app.click("Back up now");
  await app.fill("Passphrase", "short");
  await app.fill("The passphrase again", "other");
  await app.sees(DIALOG, "The two differ");
  await app.fill("The passphrase again", "short");
  await app.press("Enter");
  await app.sees(DIALOG, "too short");
  await app.fill("Passphrase", PASSPHRASE);
  await app.fill("The passphrase again", PASSPHRASE);
  await app.photograph("backup-dialog");
  await app.press("Enter");
  await app.click("Done");
  await app.photograph("backups");
  await tollbar.run("server", "add", "later", "--sample", "docs");
  await app.sees("nav", "later");

  await app.click("Restore the backup of");
  await app.fill("Passphrase", PASSPHRASE);
  await app.photograph("restore-dialog");
  await app.click("Restore", DIALOG);
  await app.sees(DIALOG, /Restored.*leaves a gap.*is kept in/);
  await app.photograph("restored");
  await app.click("Done");
  await app.seesOnly(`nav ${labelled("Servers")} li`, [/shop Running/]);
  await app.click("Feed");
  await app.sees(BANNER, "Selling is paused");
  await app.photograph("paused");
  expect(await call()).toBe(503);

  await app.click("Resume");
  await app.click("Resume selling");
  await app.seesOnly(`${BANNER}, ${DIALOG}`, []);
  expect(await call()).toBe(200);
});

test("a data folder that cannot be opened offers a restore, which refuses a file that is no backup", async () => {
  const { tollbar, issued } = await closedShop();
  const { path } = await tollbar.json<BackupMade>("backup");
  const damaged = join(tollbar.dataDir, "settings.json");
  expect(existsSync(damaged)).toBe(true);
  writeFileSync(damaged, "{ cut sho");
  const app = await openWindow(tollbar);
  await app.sees("main", "The data folder cannot be opened");
  await app.photograph("unopened");

  await app.click("Restore a backup");
  await app.fill("Backup file", damaged);
  await app.press("Enter");
  await app.sees(DIALOG, /not a Tollbar backup.*Nothing was changed/);
  await app.fill("Backup file", path);
  await app.press("Enter");
  await app.click("Done");

  await app.seesOnly("h1", ["shop"]);
  await app.sees(BANNER, "Selling is paused");
  expect(await tollbar.balance(issued.buyer)).toBe(1_000_000);
});

test("moving retires this computer, which sells again only on its owner's word", async () => {
  const { tollbar } = await closedShop();
  const path = join(tollbar.folder("stick"), "move.tollbar");
  const app = await openWindow(tollbar);

  await app.command("Move to another");
  await app.fill("File", path);
  await app.click("Stop selling and write the file");
  await app.sees(DIALOG, "Ready to move");
  await app.photograph("moved");
  await app.click("Done");
  expect(existsSync(path)).toBe(true);
  await app.sees(BANNER, "has moved");

  await app.click("Resume");
  await app.seesOnly(`${DIALOG} button:disabled`, ["Resume selling"]);
  await app.click("The file was never restored");
  await app.click("Resume selling");
  await app.seesOnly(BANNER, []);
  expect((await tollbar.json<Status>("status")).pause).toBeNull();
});

test("the daily backups' settings and the app's options are kept", async () => {
  const tollbar = Tollbar.forTest();
  const folder = tollbar.folder("elsewhere");
  const app = await openWindow(tollbar);
  await app.click("Settings", "nav");

  await app.click("Notifications", labelled("App"));
  await app.seesOnly(`${labelled("Notifications")}[aria-checked=false]`, [""]);
  await app.click("Back up every day");
  await app.fill("Daily ones to keep", "0");
  await app.sees(BACKUPS, "from 1 to 365");
  await app.fill("Daily ones to keep", "3");
  await app.fill("Folder", folder);
  await app.press("Enter");
  await app.sees(DIALOG, "Encrypt new backups?");
  await app.photograph("backup-folder");
  await app.click("Use this folder without one");
  await app.sees(BACKUPS, "Saved");
  await app.photograph("settings");
  expect(await tollbar.json<BackupsView>("backups")).toMatchObject({ daily: false, keep: 3, folder });

  await app.quit();
  const reopened = await openWindow(tollbar);
  await reopened.click("Settings", "nav");
  await reopened.seesOnly(`${labelled("Notifications")}[aria-checked=false]`, [""]);
});

test("a ledger that cannot be written is named on every screen", async () => {
  const tollbar = Tollbar.forTest();
  const disk = new Disk(tollbar);
  const buyer = await (await openShop({ tollbar })).newBuyer();
  const app = await openWindow(tollbar);

  await disk.fill();
  expect((await buyer.call("echo")).status).toBe(503);
  await app.sees(BANNER, /ledger/);
  await app.click("Feed");
  await app.sees(BANNER, /ledger/);

  await disk.free();
  await expect.poll(async () => (await buyer.call("echo")).status, { timeout: 20_000 }).toBe(200);
  await app.seesOnly(BANNER, []);
});

test("a passphrase for the folder of backups is set in Settings, encrypts what follows, and is removed there", async () => {
  const tollbar = Tollbar.forTest();
  await tollbar.run("backup");
  const app = await openWindow(tollbar);
  await app.click("Settings", "nav");

  await app.click("Encrypt with a passphrase");
  await app.fill("Passphrase", PASSPHRASE);
  await app.fill("The passphrase again", PASSPHRASE);
  await app.click("Set the passphrase");
  await app.sees(BACKUPS, "Some older ones are not");
  await app.click("Back up now");
  await app.click("Back up", DIALOG);
  await app.sees(DIALOG, "It is encrypted");
  await app.click("Done");
  await app.seesOnly(`${labelled("Backup files")} li`, [/\.tar\.age Encrypted/, /\.tar \d/]);
  await app.photograph("backups-encrypted");

  await app.click("Encrypt with a passphrase");
  await app.click("Remove the passphrase");
  await app.sees(BACKUPS, "Without one");
  expect(await tollbar.json<BackupsView>("backups")).toMatchObject({ has_passphrase: false });
});
