import type { PublicListener } from "../../../ui/src/api/generated";
import { openShop } from "../../support/shop";
import { Tollbar } from "../../support/tollbar";
import { goLive } from "./public";
import { type ClientName, NGROK_ADDRESS, quickAddress, StandIn, TAILSCALE_ADDRESS } from "./stand-in";

export const TOKEN = "made-up-tunnel-token-0123456789";

export interface Kind {
  name: string;
  program: ClientName;
  flags: string[];
  address: string;
}

export const CLOUDFLARE: Kind = {
  name: "cloudflare",
  program: "cloudflared",
  flags: ["--hostname", "mcp.tollbar.test"],
  address: "https://mcp.tollbar.test",
};
export const QUICK: Kind = { name: "cloudflare-quick", program: "cloudflared", flags: [], address: quickAddress(1) };
export const NGROK: Kind = { name: "ngrok", program: "ngrok", flags: ["--token"], address: NGROK_ADDRESS };
export const TAILSCALE: Kind = { name: "tailscale", program: "tailscale", flags: [], address: TAILSCALE_ADDRESS };

export function publishTunnel(tollbar: Tollbar, { name, flags }: Kind, pasted = TOKEN) {
  return tollbar.start(["--json", "publish", "tunnel", name, ...flags, "--port", "0"], { stdin: `${pasted}\n` });
}

/** A live shop, published through a stand-in. `tollbar` must not be serving yet. */
export async function openStandInShop(kind: Kind, tollbar = Tollbar.forTest()) {
  const client = new StandIn(tollbar, kind.program);
  const shop = await openShop({ tollbar });
  const listener: PublicListener = JSON.parse(await publishTunnel(tollbar, kind).output());
  client.routeTo(listener.port);
  await goLive(tollbar);
  const visitor = (from?: string) => client.caller(`${kind.address}/mcp/shop`, from);
  return { ...shop, client, listener, visitor };
}
