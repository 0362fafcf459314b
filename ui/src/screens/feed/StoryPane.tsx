import { ChevronDown, ChevronUp } from "lucide-react";
import type { ReactNode } from "react";
import type { CallStory, Excerpt, FeedRow, Mode, Outcome } from "../../api/generated";
import { useRead, useServers } from "../../api/hooks";
import { Button, IconButton } from "../../components/Button";
import { CopyButton } from "../../components/CopyButton";
import { WrappedName } from "../../components/ItemName";
import { KINDS } from "../../components/kinds";
import { Row } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { OutcomeBadge, RefundedBadge } from "../../components/Outcome";
import { CodeBlock, Pane, PaneSection } from "../../components/Pane";
import { Timeline } from "../../components/Timeline";
import { plural } from "../../format/count";
import { shortenId } from "../../format/id";
import { indentJson } from "../../format/json";
import { formatMoney } from "../../format/money";
import { formatClock } from "../../format/time";
import { navigate, openBuyer } from "../../state/route";
import styles from "./Feed.module.css";
import { RefundCall } from "./RefundCall";
import { WalletSection } from "./WalletSection";

const VERBS: Record<Outcome, string> = {
  paid: "sold to",
  free: "answered for",
  payment_required: "offered to",
  failed: "failed for",
  pending: "run for",
};

type Props = { mode: Mode; row: FeedRow; rows: FeedRow[]; onSelect: (row: FeedRow | undefined) => void };

export function StoryPane({ mode, row, rows, onSelect }: Props) {
  const { id, seq, server, kind, name, outcome, buyer_id } = row;
  const story = useRead("feed_call", { mode, id }, { gcTime: 0, frozen: outcome !== "pending" });
  const gone = story.error?.code === "not_found";
  // A pending row gives way to a new one once its outcome is known.
  const resolved = gone && outcome === "pending";
  const serverExists = useServers().data?.some((other) => other.name === server);
  const newer = rows.findLast((other) => other.seq > seq);
  const older = rows.find((other) => other.seq < seq);
  return (
    <Pane
      label="Call"
      title={
        <>
          <h2 className={styles.headline}>{row.amount_micros ? formatMoney(row.amount_micros) : "No charge"}</h2>
          {story.data?.refunded ? <RefundedBadge /> : !resolved && <OutcomeBadge outcome={outcome} />}
        </>
      }
      summary={
        <>
          <WrappedName name={name} /> {KINDS[kind].label} of {server}, {VERBS[outcome]}{" "}
          {row.wallet ? shortenId(row.wallet.payer) : (row.buyer ?? "a caller with no key")}
        </>
      }
      actions={
        <>
          <IconButton small icon={ChevronUp} label="Newer call" disabled={!newer} onClick={() => onSelect(newer)} />
          <IconButton small icon={ChevronDown} label="Older call" disabled={!older} onClick={() => onSelect(older)} />
        </>
      }
      footer={
        <>
          <small>{row.call_id === null ? formatClock(row.at_ms) : `Call ${row.call_id}`}</small>
          <Row>
            {buyer_id && (
              <Button small onClick={() => openBuyer(buyer_id)}>
                View buyer
              </Button>
            )}
            {serverExists && (
              <Button small onClick={() => navigate({ screen: "servers", server, item: { kind, name } })}>
                Edit price
              </Button>
            )}
          </Row>
        </>
      }
      onClose={() => onSelect(undefined)}
    >
      {gone ? (
        <Notice banner tone="neutral">
          {resolved
            ? "This payment is no longer pending. A newer row in the feed says how it ended."
            : "The feed no longer holds this call's details. Pick a newer one."}
        </Notice>
      ) : (
        <Loaded query={story}>
          {(told) => (
            <Story
              story={told}
              action={<RefundCall key={seq} mode={mode} story={told} onRefunded={() => story.refetch()} />}
            />
          )}
        </Loaded>
      )}
    </Pane>
  );
}

function Story({ story, action }: { story: CallStory; action: ReactNode }) {
  const { outcome, wallet } = story.row;
  const steps = story.steps.map((step) => ({
    ...step,
    // The whole address stands under Wallet, where it fits on one line.
    detail:
      wallet && step.kind === "wallet" ? step.detail.replace(wallet.payer, () => shortenId(wallet.payer)) : step.detail,
    when: formatClock(step.at_ms),
  }));
  return (
    <>
      <PaneSection title={outcome === "paid" ? "How this sale went" : "How this call went"} aside={action}>
        <Timeline steps={steps} />
      </PaneSection>
      {story.price_reason && (
        <PaneSection title="Why this price">
          <p className={styles.reason}>{story.price_reason}</p>
        </PaneSection>
      )}
      {wallet && <WalletSection wallet={wallet} outcome={outcome} />}
      <ExcerptSection title="Arguments" excerpt={story.arguments} />
      {(story.result || outcome === "paid" || outcome === "free") && (
        <ExcerptSection title="Result" excerpt={story.result} />
      )}
    </>
  );
}

function ExcerptSection({ title, excerpt }: { title: string; excerpt: Excerpt | null }) {
  if (!excerpt)
    return (
      <PaneSection title={title}>
        <small>Not held. Tollbar keeps these only briefly.</small>
      </PaneSection>
    );
  return (
    <PaneSection title={title} aside={<CopyButton text={excerpt.text} what={`the ${title.toLowerCase()}`} />}>
      <CodeBlock>{indentJson(excerpt.text)}</CodeBlock>
      {excerpt.truncated && <small>Only the start of {plural(excerpt.total_bytes, "byte")}.</small>}
    </PaneSection>
  );
}
