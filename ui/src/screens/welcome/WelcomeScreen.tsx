import { useServers, useStatus } from "../../api/hooks";
import { Scroll } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { CommandCard } from "./CommandCard";
import { FirstSalePath } from "./FirstSalePath";
import { ImportCard } from "./ImportCard";
import { SampleCard } from "./SampleCard";
import styles from "./Welcome.module.css";

export function WelcomeScreen() {
  const servers = useServers().data ?? [];
  const status = useStatus();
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
              <CommandCard primary={!firstRun} />
            </div>
          )}
        </Loaded>
      </div>
      <FirstSalePath servers={servers} />
    </Scroll>
  );
}
