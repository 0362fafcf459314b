import * as Tabs from "@radix-ui/react-tabs";
import type { Item, ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Loaded } from "../../components/Loaded";
import { formatCount } from "../../format/count";
import { ItemsTab } from "./items/ItemsTab";
import { ALL_KINDS, KINDS } from "./items/kinds";
import { LogsTab } from "./LogsTab";
import styles from "./Server.module.css";
import { ServerHeader } from "./ServerHeader";
import { ServerNotices } from "./ServerNotices";
import { SettingsTab } from "./settings/SettingsTab";

export function ServerScreen({ server, openItem }: { server: ServerView; openItem?: Item }) {
  const sheet = useRead("price_list", { server: server.name });
  const itemsOf = (kind: Item["kind"]) => sheet.data?.items.filter((item) => item.kind === kind) ?? [];
  return (
    <Tabs.Root className={styles.column} defaultValue={openItem?.kind ?? "tool"}>
      <ServerHeader server={server} />
      <Tabs.List className={styles.tabs} aria-label={server.name}>
        {ALL_KINDS.map((kind) => (
          <Tabs.Trigger key={kind} className={styles.tab} value={kind}>
            {KINDS[kind].tab} {sheet.data && <small>{formatCount(itemsOf(kind).length)}</small>}
          </Tabs.Trigger>
        ))}
        <Tabs.Trigger className={styles.tab} value="logs">
          Logs
        </Tabs.Trigger>
        <Tabs.Trigger className={styles.tab} value="settings">
          Settings
        </Tabs.Trigger>
      </Tabs.List>
      <ServerNotices server={server} />
      {ALL_KINDS.map((kind) => (
        <Tabs.Content key={kind} className={styles.column} value={kind} tabIndex={-1}>
          <Loaded query={sheet}>
            {({ day }) => (
              <ItemsTab server={server} kind={kind} items={itemsOf(kind)} day={day} openName={openItem?.name} />
            )}
          </Loaded>
        </Tabs.Content>
      ))}
      <Tabs.Content className={styles.column} value="logs" tabIndex={-1}>
        <LogsTab server={server} />
      </Tabs.Content>
      <Tabs.Content className={styles.column} value="settings" tabIndex={-1}>
        <SettingsTab server={server} />
      </Tabs.Content>
    </Tabs.Root>
  );
}
