import { clsx } from "clsx";
import type { EarningsReport, Figures as Sums } from "../../api/generated";
import { ItemName } from "../../components/ItemName";
import { Row } from "../../components/Layout";
import table from "../../components/Table.module.css";
import { formatCount } from "../../format/count";
import { formatMoney } from "../../format/money";
import styles from "./Earnings.module.css";
import { Swatch } from "./series";

export function ByItem({ report }: { report: EarningsReport }) {
  return (
    <table className={clsx(table.table, styles.card, styles.byItem)} aria-label="By item">
      <thead>
        <tr>
          <th>
            <h2 className={styles.cardTitle}>By item</h2>
          </th>
          {["Paid calls", "Charged", "Earned"].map((heading) => (
            <th key={heading} className={table.number}>
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {report.items.map((item, rank) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a removed server and its successor can share a name
          <tr key={rank}>
            <td>
              <Row>
                <Swatch rank={rank} />
                <ItemName server={item.server} item={item} />
              </Row>
            </td>
            <Figures of={item.figures} />
          </tr>
        ))}
        {report.items.length === 0 && (
          <tr>
            <td className={table.faint}>Nothing sold in this period</td>
          </tr>
        )}
        {report.adjustments_micros !== 0 && (
          <tr>
            <td className={styles.adjustments} colSpan={3}>
              Refunds of calls and spent credit, less repayments
            </td>
            <td className={table.number}>{formatMoney(report.adjustments_micros)}</td>
          </tr>
        )}
      </tbody>
      <tfoot>
        <tr>
          <th>Total</th>
          <Figures of={report.total} />
        </tr>
      </tfoot>
    </table>
  );
}

function Figures({ of }: { of: Sums }) {
  return (
    <>
      <td className={table.number}>{formatCount(of.paid_calls)}</td>
      <td className={table.number}>{formatMoney(of.charged_micros)}</td>
      <td className={table.number}>
        <strong>{formatMoney(of.earned_micros)}</strong>
      </td>
    </>
  );
}
