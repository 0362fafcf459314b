import { Check, Link, Lock } from "lucide-react";
import type { Figures } from "../../api/generated";
import { Row, Spacer } from "../../components/Layout";
import { Meter } from "../../components/Meter";
import { formatCount, formatShare } from "../../format/count";
import styles from "./Earnings.module.css";

export function FunnelCard({ funnel: { offers, links_opened, payments } }: { funnel: Figures }) {
  const stages = [
    { label: "402 sent", Icon: Lock, color: "var(--toll-mark)", count: offers },
    {
      label: "Link opened",
      Icon: Link,
      color: "var(--chart-5)",
      count: links_opened,
      rate: offers > 0 && `${formatShare(links_opened, offers)} of sent`,
    },
    {
      label: "Paid",
      Icon: Check,
      color: "var(--accent)",
      count: payments,
      rate: links_opened > 0 && `${formatShare(payments, links_opened)} of opened`,
    },
  ];
  return (
    <section className={styles.card} aria-label="From 402 to paid">
      <Row className={styles.cardHead}>
        <h2 className={styles.cardTitle}>From 402 to paid</h2>
        <Spacer />
        <small>Payment links</small>
      </Row>
      <ol className={styles.stages}>
        {stages.map(({ label, Icon, color, count, rate }) => (
          <li key={label} className={styles.stage}>
            <Row>
              <Icon style={{ color }} />
              {label}
              <Spacer />
              <small>{rate}</small>
              <strong>{formatCount(count)}</strong>
            </Row>
            <Meter part={count} whole={Math.max(offers, links_opened, payments)} color={color} />
          </li>
        ))}
      </ol>
      <Row className={styles.cardFoot}>
        Conversion
        <Spacer />
        {formatShare(payments, offers)}
      </Row>
    </section>
  );
}
