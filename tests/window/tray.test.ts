import { expect, test } from "vitest";
import { send } from "../support/http";
import { descendants, untilEnded } from "../support/processes";
import { altered, Provider } from "../support/provider";
import { addShop, PRICE } from "../support/shop";
import { until } from "../support/until";
import { logIn } from "./desktop-session";

const PATIENCE = { timeout: 20_000 };
const COMMANDS = ["Open Tollbar", "Quit Tollbar"];

async function openApp(options?: { hasTray: boolean }) {
  const desktop = await logIn(options);
  const app = await desktop.open();
  return { ...desktop, app, ...(await addShop(desktop.tollbar, "shop")) };
}

test("the tray shows today's earnings, and what needs attention until it is dealt with", async () => {
  const { tollbar, bus, fixture, newProspect } = await openApp();
  const menu = () => expect.poll(() => bus.menu(), PATIENCE);
  await menu().toEqual(["Earned today: $0.00 (play money)", ...COMMANDS]);

  const [provider, buyer] = [await Provider.connect(tollbar), await newProspect()];
  await provider.pay(buyer.paymentUrl);
  await buyer.call("echo");
  const earned = "Earned today: $0.01 (play money)";
  await menu().toEqual([earned, ...COMMANDS]);

  fixture.break();
  await buyer.call("crash");
  await provider.report(altered(await provider.collect(buyer.paymentUrl), { amount_micros: 1e6 }));
  await menu().toEqual([earned, "⚠ shop crashed", "⚠ A payment is held for you", ...COMMANDS]);

  fixture.mend();
  // A start that was under way may still fail.
  await until("the server starts", async () => (await tollbar.attempt("server", "start", "shop")).code === 0);
  await menu().toEqual([earned, "⚠ A payment is held for you", ...COMMANDS]);

  await tollbar.run("server", "mode", "shop", "live");
  await menu().toEqual(["Earned today: $0.00", ...COMMANDS]);
});

test("with a tray, closing the window keeps selling, and Open brings it back", async () => {
  const { bus, close, untilHidden, untilShown, newBuyer } = await openApp();
  await close();
  await untilHidden();
  expect((await (await newBuyer()).call("echo")).receipt?.charged_micros).toBe(PRICE);

  await bus.choose("Open Tollbar");
  await untilShown();
});

test.for(["never had a tray", "has lost its tray"])("closing the window quits on a desktop that %s", async (kind) => {
  const hasTray = kind === "has lost its tray";
  const { app, bus, close } = await openApp({ hasTray });
  if (hasTray) await bus.removeTray();
  const children = descendants(app.pid);
  await close();

  expect((await app.ended).code).toBe(0);
  await untilEnded(children);
});

test("Quit finishes a call in flight, and leaves no child", async () => {
  const { tollbar, app, bus, fixture, newBuyer } = await openApp();
  const buyer = await newBuyer();
  const call = buyer.call("echo", { held: true });
  await fixture.untilRuns(1);
  const children = descendants(app.pid);
  expect(children).toContain(fixture.starts()[0]?.pid);

  await bus.choose("Quit Tollbar");
  await until("it takes no more calls", () =>
    send(`${tollbar.origin}/health`).then(
      ({ status }) => status !== 200,
      () => true,
    ),
  );
  fixture.release();

  expect((await call).receipt?.charged_micros).toBe(PRICE);
  expect((await app.ended).code).toBe(0);
  await untilEnded(children);
  expect(await buyer.callsCharged()).toBe(1);
});

test("started at login, the app stays in the tray", async () => {
  const { bus, open, windows } = await logIn();
  await open("--hidden");
  await expect.poll(() => bus.menu(), PATIENCE).toContain("Earned today: $0.00 (play money)");

  expect(await windows()).toEqual([]);
});

test("started at login before any tray, the app shows its window, and joins the tray that comes", async () => {
  const { bus, open, untilShown } = await logIn({ hasTray: false });
  await open("--hidden");
  await untilShown();

  await bus.addTray();
  await expect.poll(() => bus.menu(), PATIENCE).toContain("Open Tollbar");
});
