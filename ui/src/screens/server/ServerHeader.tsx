import { ArrowUpRight } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { ModeBadge } from "../../components/Badge";
import { CopyButton } from "../../components/CopyButton";
import { Spacer } from "../../components/Layout";
import link from "../../components/Link.module.css";
import { ErrorNotice } from "../../components/Notice";
import { STATE_WORDS } from "../../components/ServerState";
import { Switch } from "../../components/Switch";
import { formatSpan } from "../../format/time";
import { startServer } from "../../state/startFailures";
import { useNow } from "../../state/useNow";
import styles from "./Server.module.css";
import { ServerMenu } from "./ServerMenu";

export function ServerHeader({ server }: { server: ServerView }) {
  const stop = useCommand("server_stop");
  const now = useNow();
  const { name, state } = server;
  const url = server.public_url ?? server.url;

  function toggle(on: boolean) {
    stop.reset();
    if (on) startServer(server);
    else stop.mutate({ server: name });
  }

  return (
    <>
      <header className={styles.header}>
        <h1 className="truncate">{name}</h1>
        <ModeBadge mode={server.mode} />
        <div className={styles.url}>
          <code className="truncate" title={url}>
            {url}
          </code>
          <CopyButton text={url} what="the server's URL" />
        </div>
        {server.storefront_url && (
          <a
            className={link.link}
            href={server.storefront_url}
            title={server.storefront_url}
            target="_blank"
            rel="noreferrer"
          >
            Storefront
            <ArrowUpRight />
          </a>
        )}
        <Spacer />
        {state === "running" && <small className={styles.uptime}>Up {formatSpan(now - server.since_ms)}</small>}
        <span className={styles.state} role="status" data-tone={state === "crashed" ? "danger" : undefined}>
          {STATE_WORDS[state]}
        </span>
        <Switch label={`Run ${name}`} on={state !== "stopped"} onToggle={toggle} />
        <ServerMenu name={name} />
      </header>
      <ErrorNotice banner error={stop.error} />
    </>
  );
}
