// A call's story: from the engine while it knows the call, else from its row alone.

import type { CallStory, FeedRow, Mode, StoryStep } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { formatCount } from "../../format/count";
import { isStored } from "./call";

/** A 402's story goes on when its link is opened and paid. */
const OFFER_REREAD_MS = 1000;

export function useStory(mode: Mode, call: FeedRow) {
  const { id, outcome } = call;
  const call_id = isStored(call) ? (call.call_id ?? undefined) : undefined;
  const query = useRead(
    "feed_call",
    { mode, id, call_id },
    {
      gcTime: 0,
      frozen: outcome !== "pending",
      refetchInterval: ({ state }) => outcome === "payment_required" && !state.error && OFFER_REREAD_MS,
    },
  );
  const isGone = query.error?.code === "not_found";
  // A story that has been read stays, even once the feed lets the call go.
  const story = query.data ?? (isGone ? storyOfRow(call) : undefined);
  return { story, query, isBroken: query.isError && !isGone };
}

function storyOfRow(row: FeedRow): CallStory {
  const { at_ms, outcome, duration_ms } = row;
  const steps: StoryStep[] = [];
  if (duration_ms !== null && outcome !== "failed") {
    steps.push({ kind: "ran", at_ms, title: `Ran in ${formatCount(duration_ms)} ms`, detail: "Returned a result." });
  }
  return { row, steps, price_reason: null, curl: null, arguments: null, result: null };
}
