import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Form } from "../../components/Layout";
import styles from "./Welcome.module.css";

type Props = {
  icon: LucideIcon;
  title: string;
  about: string;
  badge?: string;
  action: string;
  primary?: boolean;
  busy?: boolean;
  /** Without it the button is disabled. */
  onSubmit: (() => void) | undefined;
  children: ReactNode;
};

/** A card with one way to add a server. */
export function WayIn({ icon: Icon, title, about, badge, action, primary, busy, onSubmit, children }: Props) {
  return (
    <Form className={styles.card} aria-label={title} onSubmit={() => onSubmit?.()}>
      <div className={styles.top}>
        <span className={styles.icon} data-tone={primary ? "success" : "neutral"}>
          <Icon />
        </span>
        {badge && <Badge tone="success">{badge}</Badge>}
      </div>
      <div>
        <h2>{title}</h2>
        <p className={styles.about}>{about}</p>
      </div>
      {children}
      <Button
        type="submit"
        className={styles.submit}
        variant={primary ? "primary" : "plain"}
        disabled={!onSubmit}
        busy={busy}
      >
        {busy ? "Starting…" : action}
      </Button>
    </Form>
  );
}
