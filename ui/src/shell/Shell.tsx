import { FlaskConical } from "lucide-react";
import { useRef } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { useServers, useStatus } from "../api/hooks";
import { Button } from "../components/Button";
import { Loaded } from "../components/Loaded";
import { BuyersScreen } from "../screens/buyers/BuyersScreen";
import { EarningsScreen } from "../screens/earnings/EarningsScreen";
import { FeedScreen } from "../screens/feed/FeedScreen";
import { FileDrop } from "../screens/import/FileDrop";
import { PaymentsScreen } from "../screens/payments/PaymentsScreen";
import { PublishScreen } from "../screens/publish/PublishScreen";
import { ServerScreen } from "../screens/server/ServerScreen";
import { SettingsScreen } from "../screens/settings/SettingsScreen";
import { WelcomeScreen } from "../screens/welcome/WelcomeScreen";
import { useLedger } from "../state/preferences";
import { useOpenServer, useRoute } from "../state/route";
import { Banners } from "./Banners";
import { Crashed } from "./Crashed";
import styles from "./Shell.module.css";
import { Sidebar } from "./Sidebar";
import { Unopened } from "./Unopened";
import { WindowDialogs } from "./WindowDialogs";

export function Shell() {
  const page = useRef<HTMLElement>(null);
  const route = useRoute();
  return (
    <div className={styles.shell}>
      <Button className={styles.skip} onClick={() => page.current?.focus()}>
        Skip to the page
      </Button>
      <TestBand />
      <Sidebar />
      <main ref={page} className={styles.page} tabIndex={-1}>
        <Banners />
        <ErrorBoundary FallbackComponent={Crashed} resetKeys={[route]}>
          <Screen />
        </ErrorBoundary>
      </main>
      <WindowDialogs />
      <FileDrop />
    </div>
  );
}

// The keys start a screen afresh, so one ledger's or server's figures never linger under another's name.
function Screen() {
  const route = useRoute();
  const ledger = useLedger();
  const servers = useServers();
  const server = useOpenServer();
  const status = useStatus();
  if (status.error && status.error.code !== "disconnected") return <Unopened error={status.error} />;
  switch (route.screen) {
    case "servers":
      return (
        <Loaded query={servers}>
          {() =>
            server ? (
              <ServerScreen key={`${server.id} ${route.visit}`} server={server} spot={route} />
            ) : (
              <WelcomeScreen />
            )
          }
        </Loaded>
      );
    case "add-server":
      return <WelcomeScreen />;
    case "feed":
      return <FeedScreen key={ledger} mode={ledger} />;
    case "earnings":
      return <EarningsScreen key={ledger} mode={ledger} />;
    case "buyers":
      return <BuyersScreen key={ledger} mode={ledger} openId={route.buyer} />;
    case "payments":
      return <PaymentsScreen key={ledger} mode={ledger} />;
    case "publish":
      return <PublishScreen />;
    case "settings":
      return <SettingsScreen />;
  }
}

/** The band speaks for the page under it, and a server's page is in that server's mode. */
function TestBand() {
  const ledger = useLedger();
  const [open, publishing] = [useOpenServer(), useOpenServer("publish")];
  const mode = (open ?? publishing)?.mode ?? ledger;
  if (mode === "live") return null;
  return (
    <aside className={styles.band} aria-label="Test mode">
      <FlaskConical />
      <strong>TEST MODE</strong>
      Play money only. Nothing on this page reaches your live totals.
    </aside>
  );
}
