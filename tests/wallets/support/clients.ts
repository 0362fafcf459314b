import { ExactEvmScheme } from "@x402/evm";
import { wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { Mppx } from "mppx/client";
import { assets, charge } from "mppx/evm/client";
import { McpClient } from "mppx/mcp/client";
import { connectSdk1 } from "../../clients/connect";
import { NETWORK } from "./chain";
import type { Payer } from "./payer";

function mppMethods({ account }: Payer) {
  return [charge({ account, currencies: [assets.baseSepolia.USDC] })];
}

/** Wallets that wrap `fetch`, with their default spending rules, and the protocol that each prefers. */
export const FETCH_WALLETS = [
  {
    name: "@x402/fetch",
    protocol: "x402",
    fetchAs: ({ account }: Payer) =>
      wrapFetchWithPayment(fetch, new x402Client().register(NETWORK, new ExactEvmScheme(account))) as typeof fetch,
  },
  {
    name: "mppx",
    protocol: "MPP",
    fetchAs: (payer: Payer) => Mppx.create({ methods: mppMethods(payer), polyfill: false }).fetch as typeof fetch,
  },
] as const;

export async function connectMppx(url: string, payer: Payer) {
  return McpClient.wrap(await connectSdk1(url), { methods: mppMethods(payer) });
}
