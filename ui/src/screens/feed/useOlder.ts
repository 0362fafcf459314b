// What lies below the newest rows: the rest of the feed, and then the paid calls on file.

import { useMemo } from "react";
import type { Mode } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { callsIn } from "./call";
import { feedQuery } from "./filter";
import { useFiled } from "./useFiled";
import type { Shown } from "./useNewest";

/** The engine holds 1,000 rows for each of five outcomes. */
const ALL_ROWS = 5000;

export type Listing = ReturnType<typeof useOlder>;

export function useOlder(mode: Mode, { filter, page, isFull }: Shown, isWanted: boolean) {
  const asksForRest = isWanted && isFull;
  const until_ms = asksForRest ? Math.max(...page.rows.map((row) => row.at_ms)) : 0;
  const rest = useRead(
    "feed",
    { ...feedQuery(mode, filter, ALL_ROWS), until_ms },
    { enabled: asksForRest, frozen: true, gcTime: 0, structuralSharing: false },
  );

  const recent = useMemo(() => {
    const [listed, lastSeq] = [new Set(page.rows.map(({ id }) => id)), page.rows.at(-1)?.seq ?? 0];
    const older = rest.data?.rows.filter(({ id, seq }) => seq < lastSeq && !listed.has(id));
    return older ? [...page.rows, ...older] : page.rows;
  }, [page.rows, rest.data]);
  const hasAllRecent = !isFull || rest.data !== undefined;
  const filed = useFiled(mode, filter, recent, hasAllRecent);
  const calls = useMemo(() => [...recent, ...filed.calls], [recent, filed.calls]);

  return {
    calls,
    hasAllRecent,
    /** Null where the engine keeps no totals for the filter. */
    skipped: page.skipped === null ? null : page.skipped + callsIn(page.rows) - callsIn(recent),
    hasMoreOnFile: filed.hasMore,
    readMore: filed.readMore,
    isLoading: rest.isLoading || filed.query.isFetching,
    failed: [rest, filed.query].find((query) => query.isError),
  };
}
