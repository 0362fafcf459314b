import {
  Activity,
  ChartColumn,
  Command,
  CreditCard,
  Globe,
  type LucideIcon,
  Plus,
  Server,
  Settings,
  Users,
} from "lucide-react";
import type { ReactNode } from "react";
import logo from "../../../icons/icon.svg";
import { queryClient } from "../api/cache";
import type { ServerView } from "../api/generated";
import { readOf, useServers } from "../api/hooks";
import { Badge, ModeBadge } from "../components/Badge";
import { IconButton } from "../components/Button";
import { FlagMark } from "../components/FlagMark";
import { Spacer } from "../components/Layout";
import { STATE_WORDS, StateMark } from "../components/ServerState";
import { useCountToFix } from "../screens/publish/useCheckup";
import { openDialog } from "../state/dialog";
import { navigate, type Route, useOpenServer, useRoute } from "../state/route";
import { Keys } from "./Keys";
import { LedgerSwitch } from "./LedgerSwitch";
import styles from "./Sidebar.module.css";
import { StatusCard } from "./StatusCard";
import { MOD } from "./shortcuts";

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
        <ScreenLink screen="servers" icon={Server} label="Servers" current={onWelcome} />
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
      <ScreenLink screen="feed" icon={Activity} label="Feed" current={screen === "feed"} />
      <ScreenLink screen="earnings" icon={ChartColumn} label="Earnings" current={screen === "earnings"} />
      <ScreenLink screen="buyers" icon={Users} label="Buyers" current={screen === "buyers"} />
      <ScreenLink screen="payments" icon={CreditCard} label="Payments" current={screen === "payments"} />
      <ScreenLink screen="publish" icon={Globe} label="Publish" current={screen === "publish"}>
        <ToFix />
      </ScreenLink>
      <Spacer />
      <StatusCard />
      <button type="button" className={styles.link} onClick={() => openDialog({ type: "palette" })}>
        <Command />
        Commands
        <Keys keys={[MOD, "K"]} />
      </button>
      <ScreenLink screen="settings" icon={Settings} label="Settings" current={screen === "settings"} />
    </nav>
  );
}

type ScreenLinkProps = {
  screen: Route["screen"];
  icon: LucideIcon;
  label: string;
  current: boolean;
  children?: ReactNode;
};

function ScreenLink({ screen, icon: Icon, label, current, children }: ScreenLinkProps) {
  return (
    <button type="button" className={styles.link} aria-current={current && "page"} onClick={() => navigate({ screen })}>
      <Icon />
      {label}
      {children}
    </button>
  );
}

function ToFix() {
  const count = useCountToFix();
  if (count === 0) return null;
  return (
    <>
      <Spacer />
      <Badge tone="danger">{count} to fix</Badge>
    </>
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
