import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../backups/support";
import { paidShop } from "../stripe/support/shop";
import { payWithPlayMoney } from "../support/checkout";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { until } from "../support/until";
import { type AppWindow, labelled } from "./app-window";
import { openWindow } from "./desktop";

const PAYMENTS = `${labelled("Credit payments")} tbody tr`;
const DIALOG = "[role=dialog]";

/** Clicks a button once for each count, before the window can draw. The second click of a double click counts 2. */
async function click(app: AppWindow, name: string, counts: number[], within = DIALOG): Promise<void> {
  await until(`"${name}" can be clicked`, () =>
    app.browser.execute(
      (selector, name, counts) => {
        const buttons = [...document.querySelectorAll(selector)];
        const button = buttons.find(({ textContent }) => textContent.trim().startsWith(name));
        for (const detail of counts) {
          button?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail }));
        }
        return button !== undefined;
      },
      `${within} button:enabled:not([aria-disabled=true])`,
      name,
      counts,
    ),
  );
}

test("two clicks at once refund once, issue one key and give credit once", async () => {
  const { tollbar, newProspect } = await openShop();
  const app = await openWindow(tollbar);
  await payWithPlayMoney((await newProspect()).paymentUrl, "5");
  await app.click("Payments");
  await app.click("Refund", PAYMENTS);
  await app.fill("Amount", "1");
  await click(app, "Refund $1.00", [1, 1]);
  await app.seesOnly(DIALOG, []);
  expect.soft(await tollbar.earnings()).toMatchObject({ received_micros: 4_000_000 });

  await app.click("Buyers");
  await app.click("Issue a key");
  await app.fill("Name", "partner");
  await click(app, "Issue key", [1, 1]);
  await app.takeNewKey();
  expect(await tollbar.json("buyer", "list")).toHaveLength(2);

  await app.click("Give credit");
  await app.fill("Amount", "2");
  await click(app, "Give credit", [1, 1]);
  await app.seesOnly(DIALOG, []);
  expect(await tollbar.balance("partner")).toBe(2_000_000);
});

test("a double click tests as a buyer once, however soon the test ends, and a later click tests again", async () => {
  const { tollbar, fixture } = await openShop();
  const app = await openWindow(tollbar);
  await app.click("shop", "nav");
  await app.click("echo", labelled("Tools"));
  const runsAfter = async (counts: number[]) => {
    await click(app, "Test as a buyer", counts, "body");
    await app.sees(labelled("How the test went"), "Paid $0.01");
    await click(app, "Test as a buyer", [], "body");
    return fixture.runs().length;
  };

  expect(await runsAfter([1, 1])).toBe(1);
  expect(await runsAfter([2])).toBe(1);
  await click(app, "Test as a buyer", [1], "body");
  await fixture.untilRuns(2);
  await click(app, "Test as a buyer", [], "body");
  expect(fixture.runs()).toHaveLength(2);
});

test("two clicks at once restore a backup once", async () => {
  const tollbar = Tollbar.forTest();
  const { path } = await backUp(tollbar);
  const app = await openWindow(tollbar);
  await app.command("Restore a backup");
  await app.fill("Backup file", path);
  await click(app, "Restore", [1, 1]);
  await app.sees(DIALOG, "Restored the backup");

  expect(readdirSync(join(tollbar.dataDir, "replaced"))).toHaveLength(1);
});

test("a refund whose answer was lost is made once when its dialog is tried again, though its webhook has come", async () => {
  const { tollbar, stripe } = await paidShop();
  const app = await openWindow(tollbar);
  await app.click("Payments");
  const askForADollar = async () => {
    await app.click("Refund", PAYMENTS);
    await app.fill("Amount", "1");
    await app.click("Refund $1.00", DIALOG);
  };
  stripe.fail("POST /v1/refunds", "lost", "lost", "lost", "lost");
  await askForADollar();
  await app.sees(`${DIALOG} [role=alert]`, "may have been made");
  await stripe.flush();
  await app.click("Refund $1.00", DIALOG);
  await app.seesOnly(DIALOG, []);
  expect(stripe.refunds).toHaveLength(1);

  await askForADollar();
  await app.seesOnly(PAYMENTS, ["$2.00 refunded of $5.00"]);
});
