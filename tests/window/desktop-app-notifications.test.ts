import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { payWithPlayMoney } from "../support/checkout";
import { API_KEY } from "../support/leaky-shop";
import { schemaOf } from "../support/listed-fixture";
import { testsPath } from "../support/paths";
import { addSearchShop } from "../support/search-shop";
import { addShop } from "../support/shop";
import { times } from "../support/times";
import { logIn } from "./desktop-session";

const PATIENCE = { timeout: 20_000 };

async function openApp(desktop: Awaited<ReturnType<typeof logIn>>) {
  const { bus, open } = desktop;
  const app = await open("--hidden");
  const trayShows = (text: string) => expect.poll(async () => (await bus.menu()).join("\n"), PATIENCE).toContain(text);
  // What happened before the app's first look is no news to it.
  await trayShows("Earned today");
  const titles = () => expect.poll(() => bus.notifications.map(({ title }) => title), PATIENCE);
  return { app, titles, trayShows };
}

test("a payment, a first sale and a crash are each told once, and no call is", async () => {
  const desktop = await logIn();
  const { app, titles, trayShows } = await openApp(desktop);
  const { newProspect } = await addShop(desktop.tollbar, "shop");
  const buyer = await newProspect();
  await payWithPlayMoney(buyer.paymentUrl);
  await titles().toEqual(["$5.00 paid in play money"]);

  await buyer.call("echo");
  await trayShows("$0.01");
  await times(20, () => buyer.call("echo"));
  await trayShows("$0.21");
  await buyer.call("crash");
  const told = ["$5.00 paid in play money", "Your first test sale", "shop crashed"];
  await titles().toEqual(told);

  await app.end("SIGTERM");
  await openApp(desktop);
  await buyer.call("crash");
  await titles().toEqual([...told, "shop crashed"]);
});

test("a masked secret is told, and the test buyer's purchase is no first sale", async () => {
  const desktop = await logIn();
  const { tollbar } = desktop;
  const { titles } = await openApp(desktop);
  await addShop(tollbar, "shop");
  await tollbar.run("server", "mode", "shop", "live");
  await tollbar.run("try", "shop", "echo");
  const command = [process.execPath, testsPath("fixtures/leaky.js")];
  await tollbar.run("server", "add", "leaky", "--env", `API_KEY=${API_KEY}`, "--", ...command);

  await titles().toEqual(["leaky sent a secret"]);
});

test("a changed tool and a paused one are told, and stay in the tray until they are dealt with", async () => {
  const desktop = await logIn();
  const { tollbar, bus } = desktop;
  const { titles, trayShows } = await openApp(desktop);
  const { name, fixture, setPrice } = await addSearchShop(tollbar);
  await setPrice("0.001", "--per", "rows", "--ceiling", "1");
  await tollbar.run("price", "set", name, "browse", "0.01");
  fixture.list(schemaOf({}));
  await tollbar.run("server", "stop", name);
  await tollbar.run("server", "start", name);

  await titles().toEqual(expect.arrayContaining([`search on ${name} is paused`, `browse on ${name} has changed`]));
  await titles().toHaveLength(2);
  await trayShows(`⚠ search on ${name} is paused`);
  await tollbar.run("price", "set", name, "search", "browse", "0.01");
  await expect.poll(async () => (await bus.menu()).join(), PATIENCE).not.toContain("⚠");
});

test("a lost tunnel is told, and stays in the tray", async () => {
  const desktop = await logIn();
  const { tollbar, bus } = desktop;
  // This ssh connects to nothing: it says that the port is open, and fails for good once there is a file beside it.
  const ssh = join(tollbar.folder("bin"), "ssh");
  const script = `[ -e "$0.lost" ] || echo "debug1: remote forward success for: listen 127.0.0.1:9, connect" >&2
    until [ -e "$0.lost" ]; do sleep 0.05; done
    echo "Connection to <host> closed by remote host." >&2; exit 255`;
  writeFileSync(ssh, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  writeFileSync(join(tollbar.home, ".profile"), `PATH=${tollbar.folder("bin")}:$PATH\n`);
  tollbar.env.PATH = `${tollbar.folder("bin")}:${tollbar.env.PATH}`;
  const { titles, trayShows } = await openApp(desktop);
  await tollbar.run(
    "publish",
    "tunnel",
    "ssh",
    "127.0.0.1",
    "--remote-port",
    "9",
    "--ssh-port",
    "9",
    "--address",
    "https://127.0.0.1:9",
    "--port",
    "0",
  );

  writeFileSync(`${ssh}.lost`, "");
  await titles().toEqual(["The tunnel is down"]);
  await trayShows("⚠ The tunnel is down");
  expect(bus.notifications[0]?.text).not.toContain("<");
});
