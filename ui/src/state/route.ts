import { create } from "zustand";
import type { Item, Outcome, ServerView } from "../api/generated";
import { useServers } from "../api/hooks";
import type { ScreenName } from "../shell/screens";
import type { NewServer } from "./additions";

/** Where a server's screen opens. `editing` puts the cursor in the item's price. */
export type ServerSpot = { item?: Item; editing?: boolean; tab?: "logs" | "settings" };

/** The screens that can open at a particular place. */
type Spot =
  | ({ screen: "servers"; server?: string; visit?: number } & ServerSpot)
  | { screen: "feed"; outcome?: Outcome; server?: string; item?: Item; buyer?: string }
  | { screen: "buyers"; buyer?: string }
  | { screen: "publish"; server?: string }
  | { screen: "add-server"; failed?: NewServer };

export type Route = Spot | { screen: Exclude<ScreenName, Spot["screen"]> };

export const useRoute = create<Route>(() => ({ screen: "servers" }));

export function navigate(route: Route): void {
  useRoute.setState(route, true);
}

let visits = 0;

/** Goes to that spot even if the server is open already. */
export function openInServer(server: string, spot: ServerSpot): void {
  navigate({ screen: "servers", server, visit: ++visits, ...spot });
}

/** Shows the list of buyers, with this one beside it. */
export function openBuyer(buyer: string | undefined): void {
  navigate({ screen: "buyers", buyer });
}

/** The server on screen: the one asked for or, if that is gone, the first. */
export function useOpenServer(screen: "servers" | "publish" = "servers"): ServerView | undefined {
  const route = useRoute();
  const servers = useServers().data;
  if (route.screen !== screen) return undefined;
  return servers?.find((server) => server.name === route.server) ?? servers?.[0];
}
