import { Check, Link, Lock } from "lucide-react";
import { Row, Spacer } from "../../components/Layout";
import { Meter } from "../../components/Meter";
import table from "../../components/Table.module.css";
import { formatCount, formatShare } from "../../format/count";
import { openFeed, receivedDrill } from "./drill/drill";
import styles from "./Earnings.module.css";
import type { ReportProps } from "./tables/rows";

export function FunnelCard({ report, onDrill }: ReportProps) {
  const { offers, links_opened, payments } = report.total;
  const openOffers = () => openFeed("payment_required");
  const stages = [
    { label: "402 sent", Icon: Lock, color: "var(--toll-mark)", count: offers, open: openOffers },
    {
      label: "Link opened",
      Icon: Link,
      color: "var(--chart-5)",
      count: links_opened,
      open: openOffers,
      rate: offers > 0 && `${formatShare(links_opened, offers)} of sent`,
    },
    {
      label: "Paid",
      Icon: Check,
      color: "var(--accent)",
      count: payments,
      open: () => onDrill(receivedDrill(report)),
      // A wallet pays without opening a link.
      rate: offers > 0 && `${formatShare(payments, offers)} of sent`,
    },
  ];
  return (
    <section className={styles.funnel} aria-label="From 402 to paid">
      <Row className={styles.cardHead}>
        <h2 className={styles.cardTitle}>From 402 to paid</h2>
        <Spacer />
        <small>Links and wallets</small>
      </Row>
      <ol className={styles.stages}>
        {stages.map(({ label, Icon, color, count, rate, open }) => (
          <li key={label} className={styles.stage}>
            <Row>
              <Icon style={{ color }} />
              {label}
              <Spacer />
              <small>{rate}</small>
              <button
                type="button"
                className={table.opener}
                aria-label={`${label}: ${formatCount(count)}`}
                onClick={open}
              >
                <strong>{formatCount(count)}</strong>
              </button>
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
