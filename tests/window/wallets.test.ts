import { expect, test } from "vitest";
import { openShop, PRICE } from "../support/shop";
import { openWalletShop, startWalletWorld } from "../wallets/support/rail";
import { NODE_KEY } from "../wallets/support/rpc-node";
import { labelled } from "./app-window";
import { openWindow } from "./desktop";

const WALLETS = labelled("Agent wallets");
const SETTLEMENTS = `${labelled("Wallet settlements")} tbody tr`;
const CALLS = `${labelled("Calls")} tbody tr`;
const TILES = labelled("Filter by outcome");
const PENDING = labelled("Pending payments");

const short = (address: string) => `${address.slice(0, 6)}…${address.slice(-4)}`;

test("a wallet rail set up in the window takes a sale, and is edited and turned off there", async () => {
  const [{ tollbar, stranger }, world] = await Promise.all([openShop(), startWalletWorld()]);
  const { chain, facilitator, node, seller } = world;
  const app = await openWindow(tollbar);
  await app.click("Payments");
  await app.click("Set up", WALLETS);
  await app.choose("Facilitator", "Another URL");
  await app.fill("Facilitator's URL", facilitator.url);
  await app.click("Advanced");
  await app.fill("Node URL", node.url);
  await app.fill("Receiving address", seller);
  // The defaults are public hosts.
  expect([await app.valueOf("Facilitator's URL"), await app.valueOf("Node URL")]).toEqual([facilitator.url, node.url]);

  facilitator.isDown = true;
  await app.click("Accept wallet payments");
  await app.sees(`${WALLETS} [role=alert]`, "The facilitator");
  facilitator.mend();
  const asking = facilitator.hold("supported", "before");
  await app.click("Accept wallet payments");
  await app.sees(WALLETS, "Checking the facilitator");
  await asking.reached();
  asking.release();
  await app.sees(WALLETS, new RegExp(`On .* ${seller} Network Base Sepolia .* Not listed`));

  const payer = await world.newPayer();
  await payer.buy(stranger, "echo");
  expect(await chain.balanceOf(seller)).toBe(PRICE);
  await app.seesOnly(SETTLEMENTS, [`Paid shop/echo ${short(payer.address)} x402`]);
  await app.click("Feed");
  await app.seesOnly(CALLS, [`Paid shop/echo ${short(payer.address)} x402 $0.01`, "402"]);
  await app.click("shop/echo", CALLS);
  await app.sees(labelled("Wallet"), payer.address);
  await app.sees(CALLS, /x402 \$0\.01 [\d,]+ ms/);
  const sale = (await tollbar.feed()).at(-1);
  const link = await app.browser.$(`${labelled("Wallet")} a[target=_blank]`).getAttribute("href");
  expect(link).toBe(`https://sepolia.basescan.org/tx/${sale?.wallet?.transaction}`);
  await app.photograph("feed-wallet");

  await app.click("Payments");
  await app.click("Edit", WALLETS);
  await app.click("List my published tools");
  expect(await app.browser.getPageSource()).not.toContain(NODE_KEY);
  await app.photograph("wallet-edit");
  await app.click("Save", WALLETS);
  await app.sees(WALLETS, `Node ${new URL(node.url).origin} Bazaar Listed`);

  await app.click("Turn off");
  await app.click("Turn off", "[role=dialog]");
  await app.sees(WALLETS, "Agent wallets Off");
  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");
});

test("a pending settlement stands apart from what is earned until the chain confirms it", async () => {
  const { tollbar, stranger, payer, facilitator, node, reconciled } = await openWalletShop();
  const app = await openWindow(tollbar);
  await payer.buy(stranger, "echo");
  const order = await payer.order(stranger);
  facilitator.fail("settle", (work) => {
    node.isDown = true;
    return work().then(() => undefined);
  });
  await order.send();

  await app.click("Earnings");
  await app.sees(PENDING, "$0.01 from 1 wallet payment is not confirmed yet");
  await app.sees(labelled("Earned"), "$0.01");
  await app.photograph("earnings-pending");
  await app.click("Review", PENDING);
  await app.seesOnly(SETTLEMENTS, [/Pending shop\/unique .* Tollbar keeps checking/, "Paid shop/echo"]);
  await app.click("Check now");
  await app.sees(labelled("Wallet settlements"), "Checked at");
  await app.photograph("payments-pending");
  await app.click("Turn off");
  await app.click("Turn off", "[role=dialog]");
  await app.sees("[role=dialog]", "is still pending");
  await app.click("Cancel");

  await app.click("Feed");
  await app.click("Pending", TILES);
  await app.seesOnly(CALLS, [`Pending shop/unique ${short(payer.address)} x402 $0.01`]);
  await app.click("shop/unique", CALLS);
  await app.sees(labelled("Wallet"), payer.address);
  await app.photograph("feed-pending");

  facilitator.mend();
  node.isDown = false;
  await reconciled("settled");
  await app.sees(TILES, /Paid 2 .* Pending 0/);
  await app.sees(labelled("Call"), "no longer pending");
  await app.click("Earnings");
  await app.sees(labelled("Earned"), "$0.02");
  await app.seesOnly(PENDING, []);

  await app.click("Payments");
  await app.shrinkToSmallest();
  await app.seesOnly(SETTLEMENTS, ["Paid", "Paid"]);
  await app.photograph("smallest-settlements");
  expect(await app.cutOff("main :is(section, tr, td:not(.truncate))")).toEqual([]);
});

test("a price above what wallets pay by default says so, as it is typed and once it is saved", async () => {
  const app = await openWindow((await openWalletShop()).tollbar);
  await app.click("Change the price of echo");
  await app.fill("Price of echo", "0.50");
  await app.sees(labelled("Tools"), "no more than $0.10");
  await app.fill("Price of echo", "2");
  await app.sees(labelled("Tools"), "no more than $1.00");
  await app.photograph("wallet-note-typed");
  await app.press("Enter");
  await app.seesOnly(labelled("Price of echo"), []);
  await app.sees(labelled("Tools"), /\$2\.00 .* no more than \$1\.00/);
  await app.photograph("wallet-note");
});

test("a facilitator that refuses the owner's account is named on every screen, until it is mended", async () => {
  const { tollbar, stranger, payer, facilitator } = await openWalletShop();
  const app = await openWindow(tollbar);
  const json = { success: false, errorReason: "free_tier_exhausted", transaction: "" };
  facilitator.fail("settle", async () => ({ status: 403, json }));
  await payer.buy(stranger);

  await app.sees("main > [role=alert]", "Wallets cannot pay");
  await app.photograph("wallet-refused-banner");
  await app.click("Open Payments");
  await app.sees(`${WALLETS} [role=alert]`, "no free settlements left");
  // The form is only looked at: PayAI's own address is a public host.
  await app.click("Edit", WALLETS);
  await app.choose("Facilitator", "PayAI");
  await app.sees(WALLETS, "PayAI API key");
  await app.photograph("wallet-refused");
  await app.click("Cancel", WALLETS);

  facilitator.mend();
  await app.seesOnly("main [role=alert]", []);
});
