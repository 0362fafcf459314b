import { keepPreviousData } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import type { CallCursor, CallView } from "../../../api/generated";
import { useRead } from "../../../api/hooks";
import { IconButton } from "../../../components/Button";
import { CallHeadline, reasonOf } from "../../../components/CallRow";
import { Loaded } from "../../../components/Loaded";
import { PaneSection } from "../../../components/Pane";
import { formatMoment } from "../../../format/time";
import type { BuyerProps } from "../buyer";
import styles from "./BuyerPane.module.css";

const CALLS_PER_PAGE = 8;

export function CallsSection({ mode, buyer }: BuyerProps) {
  // Where each page after the first began, for the way back.
  const [trail, setTrail] = useState<CallCursor[]>([]);
  const page = useRead(
    "call_list",
    { mode, filter: { buyer: buyer.id }, before: trail.at(-1) ?? null, limit: CALLS_PER_PAGE },
    { placeholderData: keepPreviousData, gcTime: 0 },
  );
  const next = page.data?.next ?? null;
  const isOnlyPage = trail.length === 0 && next === null && !page.isPlaceholderData;
  const paging = !isOnlyPage && (
    <>
      <small>Page {trail.length + 1}</small>
      <IconButton
        small
        icon={ChevronLeft}
        label="Newer calls"
        disabled={trail.length === 0}
        onClick={() => setTrail(trail.slice(0, -1))}
      />
      <IconButton
        small
        icon={ChevronRight}
        label="Older calls"
        disabled={next === null}
        busy={page.isPlaceholderData}
        onClick={() => next !== null && setTrail([...trail, next])}
      />
    </>
  );
  const nothing = isOnlyPage ? "None yet. Free and failed calls show only in the feed." : "None on this page.";
  return (
    <PaneSection title="Paid calls" aside={paging}>
      <Loaded query={page}>
        {({ calls }) =>
          calls.length > 0 ? (
            <ol className={styles.entries}>
              {calls.map((call, position) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: only calls have an id, and a row holds no state
                <Call key={position} call={call} />
              ))}
            </ol>
          ) : (
            <small>{nothing}</small>
          )
        }
      </Loaded>
    </PaneSection>
  );
}

function Call({ call }: { call: CallView }) {
  const reason = reasonOf(call);
  const facts = [formatMoment(call.at_ms), call.paid_by, call.id !== null && `Call ${call.id}`];
  return (
    <li>
      <CallHeadline row={call} amountClass={styles.amount} />
      {reason && <p className={styles.reason}>{reason}</p>}
      <small>{facts.filter(Boolean).join(" · ")}</small>
    </li>
  );
}
