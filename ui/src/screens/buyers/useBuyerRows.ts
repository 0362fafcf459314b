// Reads only the pages of a long list of buyers that are in view.

import { useIsFetching } from "@tanstack/react-query";
import type { BuyerPage, BuyerView, GetBuyerPage } from "../../api/generated";
import { useRead } from "../../api/hooks";

/** More than any window shows, so the rows in view span two pages at most. */
const PAGE_ROWS = 200;

export type Listing = Pick<GetBuyerPage, "mode" | "search" | "order">;

export function pageOf(listing: Listing, page: number): GetBuyerPage {
  return { ...listing, offset: page * PAGE_ROWS, limit: PAGE_ROWS };
}

const pageNumber = (row: number) => Math.floor(row / PAGE_ROWS);

export function useBuyerRows(listing: Listing, firstPage: BuyerPage, fromRow: number, toRow: number) {
  const upper = usePage(listing, pageNumber(fromRow));
  const lower = usePage(listing, pageNumber(toRow));

  function buyerAt(row: number): BuyerView | undefined {
    const near = pageNumber(row) === pageNumber(fromRow) ? upper : lower;
    return (row < PAGE_ROWS ? firstPage : near.data)?.buyers[row % PAGE_ROWS];
  }

  return { buyerAt, failed: [upper, lower].find((page) => page.isError) };
}

function usePage(listing: Listing, page: number) {
  // Dragging the scroll bar passes hundreds of pages, so the next is asked for only once the last has come.
  const awaited = useIsFetching({ queryKey: ["buyer_page"], predicate: ({ state }) => state.data === undefined });
  return useRead("buyer_page", pageOf(listing, page), {
    enabled: ({ state }) => page > 0 && state.status !== "error" && (awaited === 0 || state.data !== undefined),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
}
