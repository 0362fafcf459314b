import { Command, Plus } from "lucide-react";
import logo from "../../../icons/icon.svg";
import { queryClient } from "../api/cache";
import type { ServerView } from "../api/generated";
import { readOf, useServers } from "../api/hooks";
import { ModeBadge } from "../components/Badge";
import { IconButton } from "../components/Button";
import { FlagMark } from "../components/FlagMark";
import { Spacer } from "../components/Layout";
import { STATE_WORDS, StateMark } from "../components/ServerState";
import { openDialog } from "../state/dialog";
import { navigate, useOpenServer, useRoute } from "../state/route";
import { Keys } from "./Keys";
import { LedgerSwitch } from "./LedgerSwitch";
import styles from "./Sidebar.module.css";
import { StatusCard } from "./StatusCard";
import { SCREEN_NAMES, SCREENS, type ScreenName } from "./screens";
import { MOD } from "./shortcuts";

const SET_APART: ScreenName[] = ["servers", "add-server", "settings"];

export function Sidebar() {
  const servers = useServers().data ?? [];
  const { screen } = useRoute();
  const openServer = useOpenServer();
  const onWelcome = screen === "add-server" || (screen === "servers" && !openServer);
  return (
    <nav className={styles.sidebar} aria-label="Main">
      <div className={styles.brand}>
        <img src={logo} alt="" width={24} height={24} />
        Tollbar
      </div>
      <LedgerSwitch />
      <div className={styles.serversHeading}>
        <ScreenLink screen="servers" current={onWelcome} />
        {servers.length > 0 && (
          <IconButton
            small
            className={styles.add}
            icon={Plus}
            label="Add a server"
            onClick={() => navigate({ screen: "add-server" })}
          />
        )}
      </div>
      {servers.length > 0 && (
        <ul className={styles.servers} aria-label="Servers">
          {servers.map((server) => (
            <ServerLink key={server.id} server={server} current={server === openServer} />
          ))}
        </ul>
      )}
      {SCREEN_NAMES.filter((name) => !SET_APART.includes(name)).map((name) => (
        <ScreenLink key={name} screen={name} current={screen === name} />
      ))}
      <Spacer />
      <StatusCard />
      <button type="button" className={styles.link} onClick={() => openDialog({ type: "palette" })}>
        <Command />
        Commands
        <Keys keys={[MOD, "K"]} />
      </button>
      <ScreenLink screen="settings" current={screen === "settings"} />
    </nav>
  );
}

function ScreenLink({ screen, current }: { screen: ScreenName; current: boolean }) {
  const { icon: Icon, label, Mark } = SCREENS[screen];
  return (
    <button type="button" className={styles.link} aria-current={current && "page"} onClick={() => navigate({ screen })}>
      <Icon />
      {label}
      {Mark && <Mark />}
    </button>
  );
}

// The palette can open a server that is far down a long list.
function reveal(link: HTMLElement | null): void {
  link?.scrollIntoView({ block: "nearest" });
}

function ServerLink({ server: { name, state, mode, flagged }, current }: { server: ServerView; current: boolean }) {
  return (
    <li>
      <button
        type="button"
        className={styles.link}
        ref={current ? reveal : undefined}
        title={`${name}: ${STATE_WORDS[state]}`}
        aria-current={current && "page"}
        // A long list of tools is read while the pointer is on its way.
        onPointerEnter={() =>
          queryClient.prefetchQuery({ ...readOf("price_list", { server: name }), staleTime: Infinity })
        }
        onClick={() => navigate({ screen: "servers", server: name })}
      >
        <StateMark state={state} />
        <span className="truncate">{name}</span>
        <FlagMark count={flagged} />
        <span className={styles.state} data-tone={state === "crashed" ? "danger" : undefined}>
          <span className={state === "crashed" ? undefined : "visually-hidden"}>{STATE_WORDS[state]}</span>
        </span>
        <ModeBadge mode={mode} />
      </button>
    </li>
  );
}
