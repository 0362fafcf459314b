import { Check, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../../components/Badge";
import card from "../../components/Card.module.css";
import { CopyButton } from "../../components/CopyButton";
import { Row } from "../../components/Layout";
import styles from "./RailCard.module.css";

type Props = { icon: LucideIcon; title: string; about: string; on?: boolean; actions: ReactNode; children: ReactNode };

/** One way for buyers to pay or, without `on`, settings that they all share. */
export function RailCard({ icon: Icon, title, about, on, actions, children }: Props) {
  return (
    <section className={card.card} aria-label={title}>
      <header className={styles.head}>
        <span className={styles.icon} data-tone={on ? "success" : "neutral"}>
          <Icon />
        </span>
        <div className={styles.words}>
          <Row>
            <h2>{title}</h2>
            {on !== undefined && (
              <Badge tone={on ? "success" : "neutral"} icon={on ? Check : undefined}>
                {on ? "On" : "Off"}
              </Badge>
            )}
          </Row>
          <small>{about}</small>
        </div>
        {actions}
      </header>
      <div className={styles.body}>{children}</div>
    </section>
  );
}

export type Fact = { label: string; value: string; code?: boolean; copyable?: boolean };

/** How a rail is set up. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl className={styles.facts}>
      {facts.map(({ label, value, code, copyable }) => (
        <div key={label}>
          <dt>
            <small>{label}</small>
          </dt>
          <dd>
            {code ? <code>{value}</code> : value}
            {copyable && <CopyButton text={value} what={label} />}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Fields side by side, where there is room. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className={styles.fields}>{children}</div>;
}
