import * as Tabs from "@radix-ui/react-tabs";
import { useState } from "react";
import type { ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { FlagMark } from "../../components/FlagMark";
import { Loaded } from "../../components/Loaded";
import { formatCount } from "../../format/count";
import type { ServerSpot } from "../../state/route";
import { CatalogNotices } from "./CatalogNotices";
import { AllowDialog } from "./confinement/AllowDialog";
import { ConfinementMark } from "./confinement/ConfinementMark";
import { ConfinementNotices } from "./confinement/ConfinementNotices";
import { ItemsTab } from "./items/ItemsTab";
import { type Shelf, shelvesOf } from "./items/shelves";
import { LogsTab } from "./LogsTab";
import styles from "./Server.module.css";
import { ServerHeader } from "./ServerHeader";
import { ServerNotices } from "./ServerNotices";
import { SettingsTab } from "./settings/SettingsTab";

export function ServerScreen({ server, spot }: { server: ServerView; spot: ServerSpot }) {
  const { item: openItem } = spot;
  // A change marks it stale at once, so what the sidebar has just read is not read again.
  const sheet = useRead("price_list", { server: server.name }, { staleTime: 10_000 });
  const shelves = shelvesOf(server);
  const [picked, setPicked] = useState(
    spot.tab ?? (openItem && shelves.find(({ kinds }) => kinds.includes(openItem.kind))?.title),
  );
  const [allowing, setAllowing] = useState<string>();
  const [seeksConfinement, setSeeksConfinement] = useState(false);
  // A tab goes away with the last thing on it.
  const tabs = [...shelves.map(({ title }) => title), "logs", "settings"];
  const openTab = tabs.find((tab) => tab === picked) ?? tabs[0];
  const itemsOn = ({ kinds }: Shelf) => sheet.data?.items.filter((item) => kinds.includes(item.kind)) ?? [];

  function showConfinement() {
    setPicked("settings");
    setSeeksConfinement(true);
  }

  function revealIfSought(setting: HTMLElement | null) {
    if (!setting || !seeksConfinement) return;
    setting.scrollIntoView({ block: "start" });
    setting.focus({ preventScroll: true });
    setSeeksConfinement(false);
  }

  return (
    <Tabs.Root className={styles.column} value={openTab} onValueChange={setPicked}>
      <ServerHeader server={server} />
      <div className={styles.tabBar}>
        <Tabs.List className={styles.tabs} aria-label={server.name}>
          {shelves.map((shelf) => (
            <Tabs.Trigger key={shelf.title} className={styles.tab} value={shelf.title}>
              {shelf.title} {sheet.data && <small>{formatCount(itemsOn(shelf).length)}</small>}
              <FlagMark count={itemsOn(shelf).filter((item) => item.is_new || item.schema_changed).length} />
            </Tabs.Trigger>
          ))}
          <Tabs.Trigger className={styles.tab} value="logs">
            Logs
          </Tabs.Trigger>
          <Tabs.Trigger className={styles.tab} value="settings">
            Settings
          </Tabs.Trigger>
        </Tabs.List>
        <ConfinementMark server={server} onReview={showConfinement} />
      </div>
      <ServerNotices server={server} />
      <ConfinementNotices
        server={server}
        isOverSettings={openTab === "settings"}
        onReview={showConfinement}
        onAllow={setAllowing}
      />
      <CatalogNotices server={server} />
      {shelves.map((shelf) => (
        <Tabs.Content key={shelf.title} className={styles.column} value={shelf.title} tabIndex={-1}>
          <Loaded query={sheet}>
            {({ day }) => <ItemsTab server={server} shelf={shelf} items={itemsOn(shelf)} day={day} spot={spot} />}
          </Loaded>
        </Tabs.Content>
      ))}
      <Tabs.Content className={styles.column} value="logs" tabIndex={-1}>
        <LogsTab server={server} onAllow={setAllowing} />
      </Tabs.Content>
      <Tabs.Content className={styles.column} value="settings" tabIndex={-1}>
        <SettingsTab server={server} confinementRef={revealIfSought} />
      </Tabs.Content>
      {allowing && <AllowDialog server={server.name} destination={allowing} onClose={() => setAllowing(undefined)} />}
    </Tabs.Root>
  );
}
