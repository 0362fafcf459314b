// The top of the feed: one screenful, read again on every change, and shown unless the list is held.

import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import type { FeedPage, Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { callsIn, ROW_PX } from "./call";
import { type Filter, feedFilter } from "./filter";

export type Shown = {
  filter: Filter;
  page: FeedPage;
  /** Calls after this one are new. */
  lastSeq: number;
};

type Options = {
  mode: Mode;
  filter: Filter;
  windowSeconds: number;
  pausedAtMs: number | undefined;
  isHeld: boolean;
  openId: number | undefined;
};

export function useNewest({ mode, filter, windowSeconds, pausedAtMs, isHeld, openId }: Options) {
  const paused = pausedAtMs !== undefined;
  const limit = Math.ceil(innerHeight / ROW_PX);
  const query = { mode, filter: feedFilter(filter), after_seq: 0, limit, window_seconds: windowSeconds };
  const live = useRead("feed", query, {
    placeholderData: keepPreviousData,
    gcTime: 0,
    // The bars slide with the clock even while no call arrives.
    refetchInterval: ({ state }) => (state.data?.bar_seconds ?? 1) * 1000,
  });
  const still = useRead("feed", paused ? { ...query, until_ms: pausedAtMs } : query, {
    enabled: paused,
    frozen: true,
    gcTime: 0,
  });
  const source = paused ? still : live;
  const page = source.isPlaceholderData ? undefined : source.data;

  const [shown, setShown] = useState<Shown>();
  const isFull = page !== undefined && page.rows.length >= limit;
  const hasOpenRow = (page?: FeedPage) => page?.rows.some(({ id }) => id === openId);
  const wouldLoseOpenRow = isFull && hasOpenRow(shown?.page) && !hasOpenRow(page);
  const isStill = Boolean(paused || isHeld || wouldLoseOpenRow);
  if (page && (shown?.filter !== filter || (!isStill && shown.page !== page))) {
    setShown({ filter, page, lastSeq: paused && shown ? shown.lastSeq : page.last_seq });
  }

  const isCurrent = shown?.filter === filter && !live.isPlaceholderData;
  return {
    shown,
    isStill,
    source,
    overview: source.data ?? live.data,
    waiting: isStill && isCurrent && live.data ? callsSince(shown, live.data, limit) : undefined,
    /** Shows the newest rows even if that takes the open one out of the list. */
    catchUp() {
      if (page) setShown({ filter, page, lastSeq: page.last_seq });
    },
  };
}

export type Waiting = { calls: number; orMore: boolean };

function callsSince({ page: then, lastSeq }: Shown, now: FeedPage, limit: number): Waiting {
  if (then.skipped !== null && now.skipped !== null) {
    return { calls: now.skipped + callsIn(now.rows) - then.skipped - callsIn(then.rows), orMore: false };
  }
  // The engine keeps no totals for this filter, so only the rows that it sent can be counted.
  const fresh = now.rows.filter(({ seq }) => seq > lastSeq);
  const continued = then.rows.filter((row) => row.outcome !== "pending" && fresh.some(({ id }) => id === row.id));
  return { calls: callsIn(fresh) - callsIn(continued), orMore: fresh.length >= limit };
}
