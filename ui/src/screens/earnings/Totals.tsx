import * as Popover from "@radix-ui/react-popover";
import { Info } from "lucide-react";
import type { Earnings } from "../../api/generated";
import table from "../../components/Table.module.css";
import { formatMoney } from "../../format/money";
import { navigate, openBuyer } from "../../state/route";
import { callsDrill, profitDrill, receivedDrill } from "./drill/drill";
import styles from "./Earnings.module.css";
import { describeSales } from "./figures";
import type { ReportProps } from "./tables/rows";
import { Uncounted } from "./Uncounted";

type Total = { label: string; micros: number; note: string; meaning: string; open: () => void };

export function Totals({ report, allTime, onDrill }: ReportProps & { allTime: Earnings }) {
  const { total } = report;
  const cost = formatMoney(total.cost_micros);
  const totals: Total[] = [
    {
      label: "Earned",
      micros: total.earned_micros,
      note: `From ${describeSales(total)}`,
      meaning:
        "What buyers spent on calls in this period, from credit they paid for or from a wallet, less refunds of it. Credit that you gave away is never counted.",
      open: () => onDrill(callsDrill("Earned", report, total)),
    },
    {
      label: "Profit",
      micros: report.profit_micros,
      note: `Less ${cost} costs, ${formatMoney(report.fees_micros)} fees`,
      meaning:
        "What you earned, less the cost per call that you set with each price, and less the fees that payment providers have reported.",
      open: () => onDrill(profitDrill(report)),
    },
    {
      label: "Received",
      micros: report.received_micros,
      note: "Payments, less refunds",
      meaning:
        "Money that came in during this period, less refunds and before fees. Over all time, it is what you earned plus unspent credit.",
      open: () => onDrill(receivedDrill(report)),
    },
    {
      label: "Unspent credit",
      micros: allTime.unspent_micros,
      note: "Owed to buyers right now",
      meaning:
        "Credit that buyers paid for and still hold. You earn it as they spend it. This is today's balance, whatever the date range.",
      open: () => openBuyer(undefined),
    },
    {
      label: "Pending",
      micros: allTime.pending_micros,
      note: "Not confirmed right now",
      meaning:
        "Wallet payments whose outcome is not known yet, whatever the date range. No other figure counts them until they are confirmed.",
      open: () => navigate({ screen: "payments" }),
    },
  ];
  return (
    <div className={styles.card}>
      <div className={styles.totals}>
        {totals.map((total) => (
          <Tile key={total.label} {...total} />
        ))}
      </div>
      {total.free_cost_micros > 0 && (
        <div className={styles.strip} role="note" aria-label="Costs">
          <p>
            <strong>The free tier took {formatMoney(total.free_cost_micros)}</strong> of your {cost} costs: calls that
            nobody was charged for.
          </p>
        </div>
      )}
      <Uncounted allTime={allTime} />
    </div>
  );
}

function Tile({ label, micros, note, meaning, open }: Total) {
  const figure = formatMoney(micros);
  return (
    <section className={styles.total} aria-label={label}>
      <div className={styles.totalLabel}>
        <h2>{label}</h2>
        <Popover.Root>
          <Popover.Trigger className={styles.explain} aria-label={`About ${label.toLowerCase()}`}>
            <Info />
          </Popover.Trigger>
          <Popover.Portal>
            <Popover.Content className={styles.meaning} sideOffset={4} collisionPadding={12} aria-label="Meaning">
              {meaning}
            </Popover.Content>
          </Popover.Portal>
        </Popover.Root>
      </div>
      <button type="button" className={table.opener} aria-label={`${label}: ${figure}`} onClick={open}>
        <strong className={styles.figure}>{figure}</strong>
      </button>
      <small>{note}</small>
    </section>
  );
}
