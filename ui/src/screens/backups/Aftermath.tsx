import { CopyButton } from "../../components/CopyButton";
import { Row } from "../../components/Layout";
import { Notice } from "../../components/Notice";
import styles from "./Backups.module.css";

export function Path({ path }: { path: string }) {
  return (
    <Row className={styles.path}>
      <code>{path}</code>
      <CopyButton text={path} what="the path" />
    </Row>
  );
}

/** The secrets that a backup lacks. */
export function LeftOut({ lead, items }: { lead: string; items: string[] }) {
  if (items.length === 0) return null;
  return (
    <Notice tone="neutral">
      {lead}
      <ul className={styles.points}>
        {items.map((item) => (
          <li key={item}>{item}</li>
        ))}
      </ul>
    </Notice>
  );
}
