import { existsSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { send } from "../support/http";
import { binaryPath } from "../support/paths";
import { Program } from "../support/program";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { appEnv, endWithDescendants, freePort, startDisplay } from "./desktop";
import { SessionBus } from "./session-bus";

/** A display with a window manager and a bus, on which the app is started as a launcher would start it. */
export async function logIn({ hasTray = true, tollbar = Tollbar.forTest() } = {}) {
  const [DISPLAY, bus, port] = await Promise.all([startDisplay(), SessionBus.start(tollbar), freePort()]);
  tollbar.port = port;
  if (hasTray) await bus.addTray();

  function start(command: string, ...args: string[]): Program {
    const program = new Program(command, args, { env: { ...appEnv(tollbar, port), DISPLAY }, cwd: tollbar.home });
    onTestFinished(async () => void (program.code === undefined && (await endWithDescendants(program))));
    return program;
  }
  const ready = join(tollbar.scratch, "managed");
  start("openbox", "--sm-disable", "--startup", `touch ${ready}`);
  await until("the window manager runs", () => existsSync(ready));

  const launch = (...args: string[]) => start(binaryPath("tollbar-desktop"), ...args);

  /** Launches the app, and waits until it is serving. */
  async function open(...args: string[]): Promise<Program> {
    const app = launch(...args);
    await until("the app is serving", () => send(`${tollbar.origin}/health`).catch(() => undefined));
    // Until its icon is there, closing the window quits.
    if (hasTray)
      await until("the app is in the tray", async () => (await bus.menu().catch(() => []))[0]?.startsWith("Earned"));
    return app;
  }

  /** The size of each of Tollbar's windows that is on the screen. */
  async function windows(): Promise<string[]> {
    const { stdout } = await start("wmctrl", "-lG").ended;
    return [...stdout.matchAll(/(\d+) +(\d+) +\S+ Tollbar$/gm)].map(([, width, height]) => `${width}x${height}`);
  }

  const untilShown = () => until("the window is shown", async () => (await windows()).length > 0);
  const untilHidden = () => until("the window is gone", async () => (await windows()).length === 0);

  /** Asks the window manager for something, as its title bar would. */
  async function manage(...words: string[]): Promise<void> {
    await untilShown();
    await start("wmctrl", "-F", ...words).output();
  }
  const close = () => manage("-c", "Tollbar");

  async function resize(width: number, height: number): Promise<void> {
    await manage("-r", "Tollbar", "-b", "remove,maximized_vert,maximized_horz");
    await manage("-r", "Tollbar", "-e", `0,-1,-1,${width},${height}`);
  }

  return { tollbar, bus, launch, open, windows, untilShown, untilHidden, close, resize };
}
