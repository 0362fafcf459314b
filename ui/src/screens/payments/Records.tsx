import { clsx } from "clsx";
import { type ReactNode, useState } from "react";
import { Button } from "../../components/Button";
import card from "../../components/Card.module.css";
import { Row, Spacer } from "../../components/Layout";
import table from "../../components/Table.module.css";
import styles from "./Records.module.css";

const ROWS_AT_FIRST = 8;
const ROWS_PER_PAGE = 50;

type Props<Entry> = {
  title: string;
  about: string;
  action?: ReactNode;
  notice?: ReactNode;
  /** Which columns it has. */
  layout: "settlements" | "payments" | "debts" | "webhooks";
  headings: ReactNode;
  entries: Entry[];
  /** Those that are still open come first, and are never out of sight. */
  isOpen?: (entry: Entry) => boolean;
  children: (entry: Entry) => ReactNode;
};

/** A card that lists records in the order given. */
export function Records<Entry extends { id: number | string }>(props: Props<Entry>) {
  const { title, about, action, notice, layout, headings, entries, isOpen = () => false, children } = props;
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  const closed = entries.filter((entry) => !isOpen(entry));
  return (
    <section className={clsx(card.card, styles.records)} aria-label={title}>
      <Row className={styles.head}>
        <h2>{title}</h2>
        <small className="truncate">{about}</small>
        <Spacer />
        {action}
      </Row>
      {notice}
      <table className={clsx(table.table, styles.rows)} data-layout={layout}>
        <thead>
          <tr>{headings}</tr>
        </thead>
        <tbody>
          {[...entries.filter(isOpen), ...closed.slice(0, limit)].map((entry) => (
            <tr key={entry.id} data-open={isOpen(entry)}>
              {children(entry)}
            </tr>
          ))}
        </tbody>
      </table>
      {closed.length > limit && (
        <Button className={styles.older} small onClick={() => setLimit(limit + ROWS_PER_PAGE)}>
          Show older
        </Button>
      )}
    </section>
  );
}

/** A line under a row, as wide as the table. */
export function RecordNote({ children }: { children: ReactNode }) {
  return <td className={styles.note}>{children}</td>;
}
