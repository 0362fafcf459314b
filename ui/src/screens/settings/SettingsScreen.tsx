import type { LocalListener } from "../../api/generated";
import { useCommand, useStatus } from "../../api/hooks";
import { CopyButton } from "../../components/CopyButton";
import type { Option } from "../../components/Field";
import { PageHeader, Row } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { LAST_PORT, NumberForm } from "../../components/NumberForm";
import { Segmented } from "../../components/Segmented";
import { Setting, SettingList } from "../../components/Setting";
import { type Theme, usePreferences } from "../../state/preferences";
import { BackupSettings } from "../backups/BackupSettings";
import { AppOptions } from "./AppOptions";
import { DefaultLimits } from "./DefaultLimits";
import { LogLevelSetting } from "./LogLevelSetting";

const THEMES: Option<Theme>[] = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function SettingsScreen() {
  const { theme } = usePreferences();
  const status = useStatus();
  return (
    <>
      <PageHeader title="Settings" />
      <SettingList>
        <Setting title="Theme" about="System follows your desktop.">
          <Segmented
            label="Theme"
            options={THEMES}
            value={theme}
            onPick={(theme) => usePreferences.setState({ theme })}
          />
        </Setting>
        <AppOptions />
        <Loaded query={status}>
          {(status) => (
            <>
              <LocalPort listener={status.local} />
              <BackupSettings />
              <DefaultLimits />
              <LogLevelSetting />
              <Setting title="Data folder" about={`Where Tollbar ${status.version} keeps its settings and ledgers.`}>
                <Row>
                  <code>{status.data_dir}</code>
                  <CopyButton text={status.data_dir} what="the folder's path" />
                </Row>
              </Setting>
            </>
          )}
        </Loaded>
      </SettingList>
    </>
  );
}

function LocalPort({ listener }: { listener: LocalListener }) {
  const move = useCommand("port_set");
  return (
    <Setting
      title="Local gateway"
      about="Where buyers on this computer reach your servers. A new port changes every server's local URL."
    >
      {!move.error && <ErrorNotice error={listener.problem} />}
      <NumberForm
        label="Local port"
        saved={listener.port}
        most={LAST_PORT}
        retryable={!listener.listening}
        command={move}
        onSave={(port, then) => move.mutate({ port }, then)}
      />
    </Setting>
  );
}
