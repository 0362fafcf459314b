import { expect, test } from "vitest";
import { addShop } from "../support/shop";
import { startWalletWorld } from "../wallets/support/rail";
import { logIn } from "./desktop-session";

const PATIENCE = { timeout: 20_000 };
const TITLE = "Wallet payments have stopped";

test("a facilitator that refuses the owner's account is told, and stays in the tray until it is mended", async () => {
  const [{ tollbar, bus, open }, { facilitator, addRail, newPayer }] = await Promise.all([logIn(), startWalletWorld()]);
  await open("--hidden");
  const tray = () => expect.poll(async () => (await bus.menu()).join("\n"), PATIENCE);
  await tray().toContain("Earned today");
  const { stranger } = await addShop(tollbar, "shop");
  await addRail(tollbar).output();
  facilitator.fail("settle", async () => ({ status: 402, json: { errorType: "payment_method_required" } }));
  await (await newPayer()).buy(stranger);

  await expect.poll(() => bus.notifications.map(({ title }) => title), PATIENCE).toEqual([TITLE]);
  await tray().toContain(TITLE);
  facilitator.mend();
  await tray().not.toContain(TITLE);
});
