import { useServers, useStatus } from "../../api/hooks";
import { Scroll } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { useRoute } from "../../state/route";
import { CommandCard } from "./CommandCard";
import { FirstSalePath } from "./FirstSalePath";
import { ImportCard } from "./ImportCard";
import { SampleCard } from "./SampleCard";
import styles from "./Welcome.module.css";

export function WelcomeScreen() {
  const servers = useServers().data ?? [];
  const status = useStatus();
  const failed = useRoute((route) => (route.screen === "add-server" ? route.failed : undefined));
  const firstRun = servers.length === 0;
  return (
    <Scroll>
      <div className={styles.welcome}>
        <h1 className={styles.title}>{firstRun ? "Make your first sale in a minute" : "Add a server"}</h1>
        <p className={styles.lead}>
          {firstRun
            ? "Tollbar runs your MCP server unchanged and charges for each call. No account or wallet needed to try it."
            : "It starts in test mode, and what it offers stays hidden until you price it."}
        </p>
        <Loaded query={status}>
          {({ samples }) => (
            <div className={styles.ways}>
              <SampleCard samples={samples} servers={servers} />
              <ImportCard />
              <CommandCard key={failed?.input.name} primary={!firstRun} failed={failed} />
            </div>
          )}
        </Loaded>
      </div>
      <FirstSalePath servers={servers} />
    </Scroll>
  );
}
