import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { binaryPath } from "../support/paths";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { openWindow } from "./desktop";
import { logIn } from "./desktop-session";
import { SessionBus } from "./session-bus";

const PATIENCE = { timeout: 20_000 };

test("a second launch shows the first one's window, and ends", async () => {
  const { tollbar, open, launch, close, untilHidden, untilShown, windows } = await logIn();
  // Only the usual data folder has a single instance. Here it is in a scratch home.
  tollbar.env.TOLLBAR_DATA_DIR = undefined;
  const first = await open();
  await close();
  await untilHidden();

  expect((await launch().ended).code).toBe(0);
  await untilShown();
  expect([first.code, (await windows()).length]).toEqual([undefined, 1]);
});

test.for([true, false])("the window's size is remembered (tray: %s)", async (hasTray) => {
  const { tollbar, bus, open, close, resize, windows, untilHidden } = await logIn({ hasTray });
  const app = await open();
  await resize(1000, 650);
  await expect.poll(windows, PATIENCE).toEqual(["1000x650"]);
  await close();
  await untilHidden();
  if (hasTray) await bus.choose("Quit Tollbar");
  await app.ended;
  expect(readdirSync(join(tollbar.home, ".config/dev.tollbar.desktop"))).toContain(".window-state.json");

  await open();
  await expect.poll(windows, PATIENCE).toEqual(["1000x650"]);
});

test("Start at login writes an entry, and removes it again", async () => {
  const tollbar = Tollbar.forTest();
  const entry = join(tollbar.home, ".config/autostart/Tollbar.desktop");
  const app = await openWindow(tollbar);
  await app.click("Settings", "nav");
  expect(existsSync(entry)).toBe(false);

  await app.click("Start at login");
  const text = await until("the entry is written", () => existsSync(entry) && readFileSync(entry, "utf8"));
  expect(text).toContain(`Exec=${binaryPath("tollbar-desktop")} --hidden`);

  await app.click("Start at login");
  await until("the entry is removed", () => !existsSync(entry));
});

test("keeping awake asks logind to hold off idle sleep, and a refusal is logged", async () => {
  const tollbar = Tollbar.forTest();
  const requests = await (await SessionBus.start(tollbar)).addLogind();
  tollbar.env.DBUS_SYSTEM_BUS_ADDRESS = tollbar.env.DBUS_SESSION_BUS_ADDRESS;
  const app = await openWindow(tollbar);
  await app.click("Settings", "nav");
  expect(requests).toEqual([]);

  await app.click("Keep this computer awake");
  await expect.poll(() => requests, PATIENCE).toEqual([["idle", "Tollbar", "Selling calls", "block"]]);
  const log = () => readFileSync(join(tollbar.dataDir, "logs/tollbar.log"), "utf8");
  await expect.poll(log, PATIENCE).toContain("cannot be kept awake");
});

test("log files rotate, and only the newest five are kept", async () => {
  const { tollbar, open } = await logIn();
  const logs = tollbar.folder("data/logs");
  const names = ["", ".1", ".2", ".3", ".4"].map((ending) => `tollbar.log${ending}`);
  for (const name of names) writeFileSync(join(logs, name), `${name}\n`.padEnd((2 << 20) + 1));
  await open();
  await tollbar.run("backup");

  const read = (name: string) => readFileSync(join(logs, name), "utf8");
  expect(readdirSync(logs).sort()).toEqual(names);
  expect(read("tollbar.log")).toContain("Backed up to");
  expect(names.slice(1).map((name) => read(name).trim())).toEqual(names.slice(0, -1));
  expect(statSync(join(logs, "tollbar.log")).mode & 0o777).toBe(0o600);
});
