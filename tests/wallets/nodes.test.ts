// Nodes that keep little history, search few blocks at once or limit their rate.

import { expect, test } from "vitest";
import { PRICE } from "../support/shop";
import { Tollbar } from "../support/tollbar";
import { refusalOf } from "./support/payment";
import { openWalletShop, startWalletWorld } from "./support/rail";
import { NODE_KEY } from "./support/rpc-node";

/** A payment whose answer was lost, and that landed `delay` blocks later, while Tollbar was off. */
async function landedDuringSleep(delay = 0) {
  const shop = await openWalletShop();
  const { tollbar, stranger, payer, chain, facilitator } = shop;
  const mine = (blocks: number, interval: number) => chain.client.mine({ blocks, interval });
  await mine(700, 0);
  facilitator.fail("settle", "answers 500");
  const { payment, send } = await payer.order(stranger, "echo");
  expect(refusalOf(await send())).toBe("pending");
  await tollbar.owner.end("SIGTERM");
  await mine(delay, 0);
  const transaction = await payer.submit(payment.payload);
  const block = Number((await chain.receipt(transaction)).blockNumber);
  await mine(520, 2);

  async function expectFound() {
    await tollbar.serve();
    expect(await shop.reconciled("settled")).toMatchObject({ wallet: { transaction } });
    expect((await send()).said).toBe("hello");
    await shop.expectReceived(PRICE);
  }
  return { ...shop, block, expectFound };
}

test.for([
  { pruned: "blocks and logs", blocksPerSearch: 500 },
  { pruned: "logs", blocksPerSearch: 500 },
  { pruned: "nothing", blocksPerSearch: 10 },
  { pruned: "blocks and logs", blocksPerSearch: 5 },
])("a payment is found on a node that has pruned $pruned and searches $blocksPerSearch blocks", async (limits) => {
  const { node, block, expectFound } = await landedDuringSleep();
  node.blocksPerSearch = limits.blocksPerSearch;
  node.oldestBlock = limits.pruned.includes("blocks") ? block - 3 : 0;
  node.oldestLog = limits.pruned.includes("logs") ? block - 3 : 0;

  await expectFound();
});

test("a search that the node's rate limit cuts short goes on where it stopped", async () => {
  const { node, expectFound } = await landedDuringSleep(100);
  node.blocksPerSearch = 5;
  node.searchesPerBurst = 15;

  await expectFound();
});

test.for(["eth_getLogs", "eth_call"])("a node that refuses %s is refused at set-up", async (method) => {
  const { node, addRail } = await startWalletWorld();
  const tollbar = Tollbar.forTest();
  node.refusedMethod = method;
  const { code, stderr } = await addRail(tollbar).ended;

  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("cannot look a payment up") });
  expect(stderr).not.toContain(NODE_KEY);
  expect(await tollbar.json("rail", "list")).toEqual([]);

  node.refusedMethod = undefined;
  node.blocksPerSearch = 5;
  await addRail(tollbar).output();
});
