import { useCallback, useState } from "react";
import type { FeedFilter } from "../../api/generated";
import { type Route, useRoute } from "../../state/route";

export type Filter = Omit<Extract<Route, { screen: "feed" }>, "screen"> & { search: string };

export const UNFILTERED: Filter = {
  outcome: undefined,
  server: undefined,
  item: undefined,
  buyer: undefined,
  search: "",
};

export const isFiltered = (filter: Filter) => Object.values(filter).some(Boolean);

function filterOf(route: Route): Filter {
  if (route.screen !== "feed") return UNFILTERED;
  const { outcome, server, item, buyer } = route;
  return { outcome, server, item: item && { kind: item.kind, name: item.name }, buyer, search: "" };
}

/** Starts from the route, and again whenever something opens the feed. */
export function useFilter() {
  const route = useRoute();
  const [state, setState] = useState(() => ({ route, filter: filterOf(route) }));
  if (state.route !== route) setState({ route, filter: filterOf(route) });
  const narrow = useCallback(
    (change: Partial<Filter>) => setState(({ route, filter }) => ({ route, filter: { ...filter, ...change } })),
    [],
  );
  return [state.filter, narrow] as const;
}

/** The filter as the engine takes it. */
export function feedFilter({ server, outcome, item, buyer, search }: Filter): FeedFilter {
  return { server: server ?? null, outcome: outcome ?? null, item, buyer, search, fold: true };
}
