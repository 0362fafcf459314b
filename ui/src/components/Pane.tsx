import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./Button";
import { Row, Scroll, Spacer } from "./Layout";
import styles from "./Pane.module.css";

type Props = {
  label: string;
  title: ReactNode;
  summary: ReactNode;
  actions?: ReactNode;
  footer: ReactNode;
  onClose: () => void;
  children: ReactNode;
};

export function Pane({ label, title, summary, actions, footer, onClose, children }: Props) {
  return (
    <aside className={styles.pane} aria-label={label}>
      <header className={styles.header}>
        <Row>
          {title}
          <Spacer />
          <div className={styles.actions}>
            {actions}
            <IconButton small icon={X} label="Close" onClick={onClose} />
          </div>
        </Row>
        <p className={styles.summary}>{summary}</p>
      </header>
      <Scroll>{children}</Scroll>
      <footer className={styles.footer}>{footer}</footer>
    </aside>
  );
}

export function PaneSection({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className={styles.section} aria-label={title}>
      <Row className={styles.heading}>
        <h3>{title}</h3>
        <Spacer />
        {aside}
      </Row>
      {children}
    </section>
  );
}

/** Text from a server or a buyer, shown as it is. */
export function CodeBlock({ children }: { children: string }) {
  return <pre className={styles.code}>{children}</pre>;
}
