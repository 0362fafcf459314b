import { FlaskConical } from "lucide-react";
import { useRef } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { useStatus } from "../api/hooks";
import { Button } from "../components/Button";
import { FileDrop } from "../screens/import/FileDrop";
import { useLedger } from "../state/preferences";
import { useOpenServer, useRoute } from "../state/route";
import { Banners } from "./Banners";
import { Crashed } from "./Crashed";
import styles from "./Shell.module.css";
import { Sidebar } from "./Sidebar";
import { SCREENS } from "./screens";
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

function Screen() {
  const { Page, isOfLedger } = SCREENS[useRoute().screen];
  const ledger = useLedger();
  const status = useStatus();
  if (status.error && status.error.code !== "disconnected") return <Unopened error={status.error} />;
  return <Page key={isOfLedger ? ledger : undefined} mode={ledger} />;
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
