// A call's story: from the feed while it holds the call, else from the ledger, else from its row alone.

import type { CallStory, Mode, StoryStep } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { isSold, type SoldRow } from "../../components/CallRow";
import { formatCount } from "../../format/count";
import { formatMoney } from "../../format/money";
import { type Call, callsBefore } from "./call";

/** A 402's story goes on when its link is opened and paid. */
const OFFER_REREAD_MS = 1000;

export function useStory(mode: Mode, call: Call) {
  const { id, outcome, call_id } = call;
  const held = useRead(
    "feed_call",
    { mode, id },
    {
      enabled: !call.filed,
      gcTime: 0,
      frozen: outcome !== "pending",
      refetchInterval: ({ state }) => outcome === "payment_required" && !state.error && OFFER_REREAD_MS,
    },
  );
  const isGone = call.filed !== undefined || (held.error?.code === "not_found" && !held.data);
  const isOnFile = isGone && outcome === "paid" && call_id !== null;
  const filed = useRead(
    "call_list",
    { mode, filter: {}, before: callsBefore((call_id ?? 0) + 1), limit: 1 },
    { enabled: isOnFile, gcTime: 0, frozen: true },
  );

  const onFile = filed.data?.calls.filter(isSold).find(({ id }) => id === call_id) ?? call.filed;
  // A story that has been read stays, even once the feed lets the call go.
  const story = isGone ? retell(call, isOnFile ? onFile : undefined) : held.data;
  const query = isOnFile ? filed : held;
  return { story, query, isBroken: query.isError && query.error.code !== "not_found" };
}

function retell(row: Call, filed: SoldRow | undefined): CallStory {
  const { at_ms, outcome, duration_ms, amount_micros, paid_by } = row;
  const steps: StoryStep[] = [];
  if (duration_ms !== null && outcome !== "failed") {
    steps.push({ kind: "ran", at_ms, title: `Ran in ${formatCount(duration_ms)} ms`, detail: "Returned a result." });
  }
  if (outcome === "paid") {
    const title = `Charged ${formatMoney(amount_micros ?? 0)}`;
    steps.push({ kind: "charged", at_ms, title, detail: `${paid_by}. Earlier steps are not kept on file.` });
  }
  const price_reason = filed?.price_reason ?? null;
  const current: Call = { ...row, filed };
  return { row: current, steps, price_reason, curl: null, arguments: null, result: null };
}
