import { clsx } from "clsx";
import { useRef, useState } from "react";
import type { ServerView, Status } from "../../api/generated";
import { useServers, useStatus } from "../../api/hooks";
import { ModeBadge } from "../../components/Badge";
import cards from "../../components/Card.module.css";
import { Select } from "../../components/Field";
import { PageHeader, Scroll, Spacer } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { navigate, useOpenServer } from "../../state/route";
import { Checklist } from "./Checklist";
import { Clients } from "./Clients";
import styles from "./Publish.module.css";
import { PublishDialog } from "./PublishDialog";
import { ServerUrls } from "./ServerUrls";
import { Tunnels } from "./tunnel/Tunnels";

export function PublishScreen() {
  const status = useStatus();
  const servers = useServers();
  const server = useOpenServer("publish");
  return (
    <>
      <PageHeader title="Publish">
        <span className={clsx(styles.lead, "truncate")}>
          Let buyers reach this computer. <span>Your controls are never exposed.</span>
        </span>
        <Spacer />
        {server && (
          <>
            <ModeBadge mode={server.mode} />
            <Select
              aria-label="Server to check and connect to"
              className={styles.picker}
              options={(servers.data ?? []).map(({ name }) => ({ value: name, label: name }))}
              value={server.name}
              onPick={(server) => navigate({ screen: "publish", server })}
            />
          </>
        )}
      </PageHeader>
      <Loaded query={status}>
        {(status) => (
          <Loaded query={servers}>{(servers) => <Page status={status} servers={servers} server={server} />}</Loaded>
        )}
      </Loaded>
    </>
  );
}

function Page({ status, servers, server }: { status: Status; servers: ServerView[]; server?: ServerView }) {
  const [isEditing, setEditing] = useState(false);
  const [askedName, setAskedName] = useState<string>();
  const tunnels = useRef<HTMLElement>(null);
  const asked = servers.find(({ name }) => name === askedName);

  function showTunnels() {
    setEditing(true);
    tunnels.current?.scrollIntoView({ block: "start" });
    const choices = tunnels.current;
    (choices?.querySelector<HTMLElement>("input:checked") ?? choices?.querySelector("input"))?.focus();
  }

  return (
    <Scroll className={clsx(cards.cards, styles.page)}>
      <Tunnels ref={tunnels} listener={status.public} isEditing={isEditing} onEditing={setEditing} />
      <ServerUrls servers={servers} onAsk={setAskedName} />
      <div className={styles.columns}>
        <Checklist status={status} server={server} onChooseTunnel={showTunnels} onPublish={setAskedName} />
        <Clients server={server} />
      </div>
      {asked && <PublishDialog server={asked} onClose={() => setAskedName(undefined)} />}
    </Scroll>
  );
}
