import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { ServerOptions, Source } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Badge } from "../../components/Badge";
import { Button } from "../../components/Button";
import { Form } from "../../components/Layout";
import { ErrorNotice } from "../../components/Notice";
import { navigate } from "../../state/route";
import styles from "./Welcome.module.css";

type Props = {
  icon: LucideIcon;
  title: string;
  about: string;
  badge?: string;
  action: string;
  primary: boolean;
  /** What the button adds. Without a source it is disabled. */
  name: string;
  source: Source | undefined;
  options?: ServerOptions;
  /** Shown while the server starts. */
  patience?: string;
  children: ReactNode;
};

/** A card that adds a server and then opens it. */
export function WayIn(props: Props) {
  const { icon: Icon, title, about, badge, action, primary, name, source, options = {}, patience, children } = props;
  const add = useCommand("server_add");

  function submit() {
    if (!source) return;
    add.mutate(
      { name, source, options },
      { onSuccess: (server) => navigate({ screen: "servers", server: server.name }) },
    );
  }

  return (
    <Form className={styles.card} aria-label={title} onSubmit={submit}>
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
      <ErrorNotice error={add.error} />
      {add.isPending && patience && <small role="status">{patience}</small>}
      <Button
        type="submit"
        className={styles.submit}
        variant={primary ? "primary" : "plain"}
        disabled={!source}
        busy={add.isPending}
      >
        {add.isPending ? "Starting…" : action}
      </Button>
    </Form>
  );
}
