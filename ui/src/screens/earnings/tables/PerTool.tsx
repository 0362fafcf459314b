import type { Figures } from "../../../api/generated";
import { Row, Spacer } from "../../../components/Layout";
import styles from "../Earnings.module.css";
import { type Column, FigureTable } from "./FigureTable";
import { itemRows, type ReportProps } from "./rows";

type Props = ReportProps & { title: string; hint: string; columns: Column<Figures>[] };

export function PerTool({ title, hint, columns, ...props }: Props) {
  return (
    <div className={styles.tableCard}>
      <Row className={styles.cardHead}>
        <h2 className={styles.cardTitle}>{title}</h2>
        <Spacer />
        <small className="truncate" title={hint}>
          {hint}
        </small>
      </Row>
      <FigureTable label={title} noun="Tool" columns={columns} {...itemRows(props)} />
    </div>
  );
}
