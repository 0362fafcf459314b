import type { UseQueryResult } from "@tanstack/react-query";
import { ChevronDown, ChevronUp } from "lucide-react";
import { Fragment, memo } from "react";
import type { FeedRow, Mode, Outcome } from "../../api/generated";
import { useServers } from "../../api/hooks";
import { Button, IconButton } from "../../components/Button";
import { WrappedName } from "../../components/ItemName";
import { KINDS } from "../../components/kinds";
import { Row } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { OutcomeBadge } from "../../components/Outcome";
import { Pane } from "../../components/Pane";
import { shortenId } from "../../format/id";
import { formatMoney } from "../../format/money";
import { serverLabel } from "../../format/server";
import { formatClock, formatMoment } from "../../format/time";
import { navigate, openBuyer } from "../../state/route";
import { buyerOf, isRefunded, isToday } from "./call";
import styles from "./Feed.module.css";
import { RefundCall } from "./RefundCall";
import { Replay } from "./Replay";
import { Story } from "./Story";
import { useStory } from "./useStory";

const VERBS: Record<Outcome, string> = {
  paid: "sold to",
  free: "answered for",
  payment_required: "offered to",
  failed: "failed for",
  refused: "refused to",
  pending: "run for",
  refund: "refunded to",
};

type Props = {
  mode: Mode;
  call: FeedRow;
  newer?: FeedRow;
  older?: FeedRow;
  onOpen: (call: FeedRow) => void;
  onRefunded: (call: FeedRow) => void;
  onClose: () => void;
};

export const StoryPane = memo(function StoryPane({ mode, call, newer, older, onOpen, onRefunded, onClose }: Props) {
  const { story, query, isBroken } = useStory(mode, call);
  const row = story?.row ?? call;
  const { server, kind, name, outcome, buyer_id, at_ms } = row;
  const source = useServers().data?.find((other) => other.id === row.server_id);
  // Unlike `disabled`, this keeps the keyboard's focus at the end of the list.
  const stepTo = (other?: FeedRow) => ({ "aria-disabled": !other, onClick: () => other && onOpen(other) });

  function showRefund() {
    void query.refetch();
    onRefunded(call);
  }

  return (
    <Pane
      label="Call"
      title={
        <>
          <h2 className={styles.headline}>{row.amount_micros ? formatMoney(row.amount_micros) : "No charge"}</h2>
          <OutcomeBadge outcome={outcome} refunded={isRefunded(row)} />
        </>
      }
      summary={
        <>
          <WrappedName name={name} /> {KINDS[kind].label} of {serverLabel(row)}, {VERBS[outcome]}{" "}
          <bdi>{row.wallet ? shortenId(buyerOf(row) ?? "") : (row.buyer ?? "a caller with no key")}</bdi>
          {!isToday(at_ms) && ` on ${formatMoment(at_ms)}`}
        </>
      }
      actions={
        <>
          <IconButton small className={styles.step} icon={ChevronUp} label="Newer call" {...stepTo(newer)} />
          <IconButton small className={styles.step} icon={ChevronDown} label="Older call" {...stepTo(older)} />
        </>
      }
      footer={
        <>
          <small>{row.call_id === null ? formatClock(at_ms) : `Call ${row.call_id}`}</small>
          <Row>
            {buyer_id && (
              <Button small onClick={() => openBuyer(buyer_id)}>
                View buyer
              </Button>
            )}
            {source && (
              <Button small onClick={() => navigate({ screen: "servers", server, item: { kind, name } })}>
                Edit price
              </Button>
            )}
          </Row>
        </>
      }
      onClose={onClose}
    >
      {(isBroken || !story) && <Loaded query={query as UseQueryResult}>{() => null}</Loaded>}
      {call.outcome === "pending" && outcome !== "pending" && (
        <Notice banner tone="neutral">
          This payment is no longer pending.
        </Notice>
      )}
      {story && (
        <Fragment key={call.id}>
          {source && story.curl !== null && story.arguments && (
            <Replay row={row} server={source} curl={story.curl} json={story.arguments.text} />
          )}
          <Story story={story} action={<RefundCall mode={mode} story={story} onRefunded={showRefund} />} />
        </Fragment>
      )}
    </Pane>
  );
});
