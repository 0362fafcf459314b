import { create } from "zustand";
import type { Item, ServerView } from "../api/generated";
import { useServers } from "../api/hooks";

export type Route =
  | { screen: "servers"; server?: string; item?: Item }
  | { screen: "buyers"; buyer?: string }
  | { screen: "add-server" | "feed" | "earnings" | "payments" | "settings" };

export const useRoute = create<Route>(() => ({ screen: "servers" }));

export function navigate(route: Route): void {
  useRoute.setState(route, true);
}

/** Shows the list of buyers, with this one beside it. */
export function openBuyer(buyer: string | undefined): void {
  navigate({ screen: "buyers", buyer });
}

/** The server on screen: the one asked for or, if that is gone, the first. */
export function useOpenServer(): ServerView | undefined {
  const route = useRoute();
  const servers = useServers().data;
  if (route.screen !== "servers") return undefined;
  return servers?.find((server) => server.name === route.server) ?? servers?.[0];
}
