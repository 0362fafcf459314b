import type { BuyerView } from "../../../ui/src/api/generated";
import { Clock } from "../../support/clock";
import { openShop } from "../../support/shop";
import { Tollbar } from "../../support/tollbar";
import { App } from "./app";

/** A shop on a clock that the test moves, and an app that has registered at its sign-in URL. */
export async function shopWithApp(flags?: string[]) {
  const tollbar = Tollbar.forTest();
  const clock = new Clock(tollbar);
  const shop = await openShop({ tollbar, flags });
  return { ...shop, clock, app: await App.at(`${tollbar.origin}/connect/shop`) };
}

export function buyersOf(tollbar: Tollbar): Promise<BuyerView[]> {
  return tollbar.json("buyer", "list");
}

/** Of every buyer. */
export async function connectionsOf(tollbar: Tollbar) {
  return (await buyersOf(tollbar)).flatMap(({ keys }) => keys).flatMap(({ connections }) => connections);
}
