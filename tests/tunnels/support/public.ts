import type { PublicListener, Status, TunnelState } from "../../../ui/src/api/generated";
import { takePort } from "../../support/ports";
import { publishServer } from "../../support/publish";
import type { Tollbar } from "../../support/tollbar";
import { until } from "../../support/until";

export async function freePorts(count: number): Promise<number[]> {
  const taken = await Promise.all(Array.from({ length: count }, takePort));
  await Promise.all(taken.map(({ release }) => release()));
  return taken.map(({ port }) => port);
}

export async function publicListener(tollbar: Tollbar): Promise<PublicListener | null> {
  return (await tollbar.json<Status>("status")).public;
}

export function untilTunnel(tollbar: Tollbar, state: TunnelState): Promise<PublicListener> {
  return until(`the tunnel is ${state}`, async () => {
    const listener = await publicListener(tollbar);
    return listener?.tunnel?.state === state ? listener : undefined;
  });
}

/** Opens the server `shop` to strangers, for real money. */
export async function goLive(tollbar: Tollbar): Promise<void> {
  await publishServer(tollbar, "shop");
  await tollbar.run("server", "mode", "shop", "live");
}
