import { expect } from "vitest";
import type { SettlementState, SettlementView } from "../../../ui/src/api/generated";
import { openShop, type ShopOptions } from "../../support/shop";
import type { Tollbar } from "../../support/tollbar";
import { until } from "../../support/until";
import { CHAIN_ID, Chain, newAddress } from "./chain";
import { Facilitator } from "./facilitator";
import { Payer } from "./payer";
import { RpcNode } from "./rpc-node";

export const DOLLAR = 1_000_000;

export interface RailChoices {
  network?: string;
  payTo?: string;
  flags?: string[];
  stdin?: string;
}

export type WalletWorld = Awaited<ReturnType<typeof startWalletWorld>>;
export type WalletShop = Awaited<ReturnType<typeof openWalletShop>>;

/** All that a wallet rail talks to, on loopback until the test ends. */
export async function startWalletWorld(chainId = CHAIN_ID) {
  const chain = await Chain.start(chainId);
  const [facilitator, node] = await Promise.all([Facilitator.start(chain), RpcNode.start(chain)]);
  const seller = newAddress();

  /** Always names the facilitator and the node, because the defaults are public hosts. */
  function addRail(tollbar: Tollbar, choices: RailChoices = {}) {
    const { network = `eip155:${chainId}`, payTo = seller, flags = [], stdin } = choices;
    const hosts = ["--facilitator", facilitator.url, "--rpc", node.url];
    const args = ["rail", "add", "wallet", "--network", network, "--pay-to", payTo, ...hosts, ...flags];
    return tollbar.start(args, { stdin });
  }

  const newPayer = (micros = 10 * DOLLAR) => new Payer(chain).setBalance(micros);
  return { chain, facilitator, node, seller, addRail, newPayer };
}

/** The fixture server at a cent a call, a wallet rail, and a payer with ten dollars. */
export async function openWalletShop({ rail, ...options }: ShopOptions & { rail?: RailChoices } = {}) {
  const [shop, world] = await Promise.all([openShop(options), startWalletWorld()]);
  const { tollbar } = shop;
  const [payer] = await Promise.all([world.newPayer(), world.addRail(tollbar, rail).output()]);

  /** Newest first. */
  const settlements = (...flags: string[]) => tollbar.json<SettlementView[]>("settlements", ...flags);

  /** Has the reconciler look until the newest settlement is in that state. */
  const reconciled = (state: SettlementState) =>
    until(`the settlement is ${state}`, async () => {
      const [newest] = await settlements("--check");
      return newest?.state === state ? newest : undefined;
    });

  /** The seller has exactly this much, both on the chain and in books that balance. */
  async function expectReceived(micros: number, pendingMicros = 0) {
    const onChain = world.chain.balanceOf(world.seller);
    const [earnings] = await Promise.all([tollbar.earnings(), tollbar.run("audit"), onChain]);
    const expected = { onChain: micros, received_micros: micros, pending_micros: pendingMicros };
    expect({ onChain: await onChain, ...earnings }).toMatchObject(expected);
    expect(earnings.earned_micros + earnings.unspent_micros).toBe(micros);
  }

  return { ...shop, ...world, payer, settlements, reconciled, expectReceived };
}
