import { expect, test } from "vitest";
import { filesHolding } from "../support/data-folder";
import { openShop } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { NETWORK, USDC } from "./support/chain";
import { challengeOf, isChallenge } from "./support/payment";
import { openWalletShop, type RailChoices, startWalletWorld, type WalletWorld } from "./support/rail";
import { NODE_KEY } from "./support/rpc-node";

const BASE = { id: 8453, network: "eip155:8453", usdc: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913" };
const CHECKSUMMED = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

async function expectRefused(world: WalletWorld, choices: RailChoices, reason: string) {
  const tollbar = Tollbar.forTest();
  const { code, stderr } = await world.addRail(tollbar, choices).ended;

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(reason) });
  expect(stderr).not.toContain(NODE_KEY);
  expect(await tollbar.run("--json", "rail", "list", ...(choices.flags ?? []))).not.toContain("wallet");
  expect(filesHolding(tollbar, NODE_KEY)).toEqual([]);
}

function supporting(...kinds: object[]) {
  return async () => ({ status: 200, json: { kinds, extensions: [], signers: {} } });
}

test.for<[string, RailChoices, string]>([
  ["an address with a wrong checksum", { payTo: CHECKSUMMED.replace("aA", "AA") }, "checksum"],
  ["a short address", { payTo: CHECKSUMMED.slice(0, -1) }, "40 digits"],
  ["a private key", { payTo: `0x${"5a".repeat(32)}` }, "private key"],
  ["the token's own address", { payTo: USDC }, "is lost"],
  ["a test network in live mode", { flags: ["--live"] }, "test network"],
  ["a real network in test mode", { network: BASE.network }, "real money"],
  ["an unknown network", { network: "eip155:31337" }, "not a network"],
])("%s is refused before anyone is asked, and nothing is saved", async ([, choices, reason]) => {
  const world = await startWalletWorld();
  await expectRefused(world, choices, reason);
  expect(world.facilitator.questions).toEqual([]);
});

test("a facilitator that is down, or lacks version 2 on the network, is refused and nothing is saved", async () => {
  const world = await startWalletWorld();
  const kind = { x402Version: 2, scheme: "exact", network: NETWORK };
  const nearMisses = [{ x402Version: 1 }, { scheme: "upto" }, { network: BASE.network }];
  world.facilitator.fail("supported", supporting(...nearMisses.map((miss) => ({ ...kind, ...miss }))));
  await expectRefused(world, {}, "does not support");

  world.facilitator.isDown = true;
  await expectRefused(world, {}, "facilitator cannot be reached");
});

test("a node that is down, or on another chain, is refused and nothing is saved", async () => {
  const world = await startWalletWorld(BASE.id);
  world.facilitator.fail("supported", supporting({ x402Version: 2, scheme: "exact", network: NETWORK }));
  await expectRefused(world, { network: NETWORK }, `chain id ${BASE.id}`);

  world.node.isDown = true;
  await expectRefused(world, { network: NETWORK }, "node cannot be reached");
});

test("a failed change leaves the rail as it was", async () => {
  const { tollbar, stranger, node, seller, addRail } = await openWalletShop();
  node.isDown = true;

  expect((await addRail(tollbar, { payTo: CHECKSUMMED }).ended).code).toBe(1);
  expect(challengeOf(await stranger.call("echo")).accepts).toMatchObject([{ payTo: seller }]);
});

test("an address in lower case is offered with its checksum, until the rail is removed", async () => {
  const { tollbar, stranger } = await openWalletShop({ rail: { payTo: CHECKSUMMED.toLowerCase() } });
  expect(challengeOf(await stranger.call("echo")).accepts).toMatchObject([{ payTo: CHECKSUMMED, asset: USDC }]);

  await tollbar.run("rail", "remove", "wallet");
  expect((await stranger.call("echo")).headers).not.toHaveProperty("payment-required");
});

test("a live rail is offered by live servers only, in that network's USDC", async () => {
  const [{ tollbar, stranger }, { addRail }] = await Promise.all([openShop(), startWalletWorld(BASE.id)]);
  await addRail(tollbar, { flags: ["--live"] }).output();
  expect(isChallenge(await (await stranger.session()).call("echo"))).toBe(false);

  await tollbar.run("server", "mode", "shop", "live");
  const terms = { network: BASE.network, asset: BASE.usdc, extra: { name: "USD Coin", version: "2" } };
  expect(challengeOf(await stranger.call("echo")).accepts).toMatchObject([terms]);
});
