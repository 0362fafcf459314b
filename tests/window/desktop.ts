import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { remote } from "webdriverio";
import { send } from "../support/http";
import { binaryPath, testsPath } from "../support/paths";
import { takePort } from "../support/ports";
import { descendants, isAlive, untilEnded } from "../support/processes";
import { Program } from "../support/program";
import type { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { AppWindow, labelled } from "./app-window";

export async function freePort(): Promise<number> {
  const { port, release } = await takePort();
  await release();
  return port;
}

/** Starts a display that ends with the test, and gives its name. */
export async function startDisplay(): Promise<string> {
  const display = new Program("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]);
  onTestFinished(async () => void (await display.end("SIGTERM")));
  const [displayNumber] = await display.printed(/^\d+(?=\n)/);
  return `:${displayNumber}`;
}

/** Keeps the app off the computer's own buses, and what it remembers, such as its size, in `tollbar`'s home. */
export function appEnv(tollbar: Tollbar, gatewayPort: number): NodeJS.ProcessEnv {
  return {
    XDG_CONFIG_HOME: join(tollbar.home, ".config"),
    XDG_CACHE_HOME: join(tollbar.home, ".cache"),
    XDG_DATA_HOME: join(tollbar.home, ".local/share"),
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    DBUS_SYSTEM_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
    ...tollbar.env,
    TOLLBAR_PORT: String(gatewayPort),
  };
}

/** Opens the real app on `tollbar`'s data folder, on a display of its own. It all ends with the test. */
export async function openWindow(tollbar: Tollbar, gatewayPort = 0): Promise<AppWindow> {
  const [DISPLAY, port] = await Promise.all([startDisplay(), freePort()]);
  const env = { ...appEnv(tollbar, gatewayPort), DISPLAY, TAURI_WEBVIEW_AUTOMATION: "true" };
  const driver = new Program("WebKitWebDriver", [`--port=${port}`], { env, cwd: tollbar.home });
  onTestFinished(() => endWithDescendants(driver));
  await until("the driver answers", () => send(`http://127.0.0.1:${port}/status`).catch(() => undefined));

  const capabilities = { "webkitgtk:browserOptions": { binary: binaryPath("tollbar-desktop"), args: [] } };
  const browser = await remote({
    hostname: "127.0.0.1",
    port,
    logLevel: "silent",
    connectionRetryCount: 0,
    capabilities: capabilities as WebdriverIO.Capabilities,
  });
  mkdirSync(testsPath("screenshots"), { recursive: true });
  const app = new AppWindow(browser, () => descendants(driver.pid));
  await app.sees(labelled("Gateway"), /Gateway|Not connected/);
  await app.watchPolicy();
  onTestFinished(async () => {
    // A test may have quit the app.
    expect(await app.takeRefusals().catch(() => []), "refused by the content security policy").toEqual([]);
  });
  return app;
}

export async function endWithDescendants(program: Program): Promise<void> {
  const pids = descendants(program.pid);
  for (const pid of pids.filter(isAlive)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It ended with its parent.
    }
  }
  await Promise.all([program.end("SIGKILL"), untilEnded(pids)]);
}
