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
import { type Addition, useAdditions } from "../state/additions";
import { openDialog } from "../state/dialog";
import { navigate, useOpenServer, useRoute } from "../state/route";
import { useStartFailure } from "../state/startFailures";
import { Keys } from "./Keys";
import { LedgerSwitch } from "./LedgerSwitch";
import styles from "./Sidebar.module.css";
import { StatusCard } from "./StatusCard";
import { SCREEN_NAMES, SCREENS, type ScreenName } from "./screens";
import { MOD } from "./shortcuts";

const SET_APART: ScreenName[] = ["servers", "add-server", "settings"];
/** How many servers fit the smallest window at the usual spacing. */
const ROOMY_ENTRIES = 2;

export function Sidebar() {
  const servers = useServers().data ?? [];
  // A server that has just been saved is in both lists for a moment.
  const additions = useAdditions().filter(({ input }) => servers.every(({ name }) => name !== input.name));
  const entries = servers.length + additions.length;
  const { screen } = useRoute();
  const openServer = useOpenServer();
  const onWelcome = screen === "add-server" || (screen === "servers" && !openServer);
  return (
    <nav className={styles.sidebar} aria-label="Main" data-crowded={entries > ROOMY_ENTRIES || undefined}>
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
      {entries > 0 && (
        <ul className={styles.servers} aria-label="Servers">
          {servers.map((server) => (
            <ServerLink key={server.id} server={server} current={server === openServer} />
          ))}
          {additions.map((addition) => (
            <AdditionEntry key={addition.input.name} {...addition} />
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

/** It has no screen to open until it is saved. */
function AdditionEntry({ input: { name }, error }: Addition) {
  return (
    <li className={styles.link} title={error?.message}>
      <StateMark state={error ? "crashed" : "starting"} />
      <span className="truncate">{name}</span>
      <span className={styles.state} data-tone={error ? "danger" : undefined}>
        {error ? "Failed" : STATE_WORDS.starting}
      </span>
    </li>
  );
}

function ServerLink({ server, current }: { server: ServerView; current: boolean }) {
  const { name, state, mode, flagged } = server;
  const hasFailed = useStartFailure(server) !== null;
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
        <span className={styles.state} data-tone={state === "crashed" || hasFailed ? "danger" : undefined}>
          <span className={state === "crashed" ? undefined : "visually-hidden"}>{STATE_WORDS[state]}</span>
          {hasFailed && " Failed"}
        </span>
        <ModeBadge mode={mode} />
      </button>
    </li>
  );
}
