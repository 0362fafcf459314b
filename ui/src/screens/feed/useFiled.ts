// The paid calls on file that the feed has let go, a page at a time.

import { useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";
import { control } from "../../api/control";
import type { CallCursor, FeedRow, Mode } from "../../api/generated";
import { isSold, type SoldRow } from "../../components/CallRow";
import { type Call, callOnFile, callsBefore } from "./call";
import type { Filter } from "./filter";

const PAGE_CALLS = 500;
/** Calls that end together reach the feed out of the ledger's order, so reading starts this many ids early. */
const OVERLAP = 250;
const NO_CALLS: Call[] = [];

type Page = { calls: SoldRow[]; next: CallCursor | null };

export function useFiled(mode: Mode, filter: Filter, recent: FeedRow[], isWanted: boolean) {
  const enabled = isWanted && (filter.outcome ?? "paid") === "paid";
  const oldest = enabled ? recent.findLast((row) => row.outcome === "paid") : undefined;
  const query = useInfiniteQuery({
    queryKey: ["feed on file", mode, filter, oldest?.call_id, enabled],
    queryFn: ({ pageParam }) => readPage(mode, filter, pageParam, oldest?.at_ms ?? Number.POSITIVE_INFINITY),
    initialPageParam: callsBefore(oldest?.call_id ? oldest.call_id + OVERLAP : Number.MAX_SAFE_INTEGER),
    getNextPageParam: (page) => page.next,
    enabled,
    gcTime: 0,
    structuralSharing: false,
  });

  const { data, fetchNextPage } = query;
  const calls = useMemo(() => {
    if (!data) return NO_CALLS;
    const listed = new Set(recent.map((row) => row.outcome === "paid" && row.call_id));
    return data.pages.flatMap((page) => page.calls.filter(({ id }) => !listed.has(id)).map(callOnFile));
  }, [data, recent]);
  const readMore = useCallback(() => void fetchNextPage({ cancelRefetch: false }), [fetchNextPage]);
  return { calls, query, readMore, hasMore: query.hasNextPage };
}

async function readPage(mode: Mode, narrowing: Filter, before: CallCursor, untilMs: number): Promise<Page> {
  const { server, item, buyer } = narrowing;
  const filter = { server, item, buyer };
  const search = narrowing.search.trim().toLowerCase();
  if (/^\d{1,15}$/.test(search)) {
    // With the buyer in the filter, the engine would go through all of that buyer's newer calls.
    const byId = { mode, filter: { server, item }, before: callsBefore(Number(search) + 1), limit: 1 };
    const found = (await control("call_list", byId)).calls.filter(isSold);
    return {
      calls: found.filter((call) => call.id === Number(search) && call.buyer === (buyer ?? call.buyer)),
      next: null,
    };
  }
  const { calls, next } = await control("call_list", { mode, filter, before, limit: PAGE_CALLS });
  return { calls: calls.filter(isSold).filter((call) => call.at_ms <= untilMs && mentions(call, search)), next };
}

function mentions({ server, name, buyer, buyer_label }: SoldRow, search: string): boolean {
  return [`${server}/${name}`, buyer, buyer_label].some((text) => text?.toLowerCase().includes(search));
}
