import { useRef } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { DAY_SECONDS, NumberForm } from "../../../components/NumberForm";
import { Setting, SettingList } from "../../../components/Setting";
import { Switch } from "../../../components/Switch";
import { IsolationSetting } from "./IsolationSetting";
import { ModeSetting } from "./ModeSetting";
import { PoolSetting } from "./PoolSetting";
import { PublishSetting } from "./PublishSetting";
import { SourceSetting } from "./SourceSetting";

type Props = { server: ServerView };

export function SettingsTab({ server }: Props) {
  const commandLine = useRef<HTMLTextAreaElement>(null);
  return (
    <SettingList>
      {server.sample === null && <SourceSetting server={server} lineRef={commandLine} />}
      <ModeSetting server={server} />
      <PublishSetting server={server} onEditCommand={() => commandLine.current?.focus()} />
      <IsolationSetting server={server} />
      {server.isolation !== "shared" && <PoolSetting server={server} />}
      <PrivateSetting server={server} />
      <TimeoutSetting server={server} />
    </SettingList>
  );
}

function PrivateSetting({ server }: Props) {
  const update = useCommand("server_update");
  return (
    <Setting title="Private" about="A private server answers only keys that you issued for it.">
      <Row>
        <Switch
          label="Private"
          on={server.private}
          onToggle={(on) => update.mutate({ server: server.name, source: null, options: { private: on } })}
        />
        {server.private ? "Only keys that you issued" : "Anyone who can reach it may buy"}
      </Row>
      {server.private && (
        <small>
          Issue one with{" "}
          <code>
            tollbar key create NAME --server {server.name}
            {server.mode === "live" && " --live"}
          </code>
        </small>
      )}
      <ErrorNotice error={update.error} />
    </Setting>
  );
}

function TimeoutSetting({ server }: Props) {
  const update = useCommand("server_update");
  return (
    <Setting title="Timeout" about="A call that takes longer fails, and costs the buyer nothing.">
      <NumberForm
        label="Seconds per call"
        saved={server.timeout_seconds}
        most={DAY_SECONDS}
        command={update}
        onSave={(timeout_seconds, then) =>
          update.mutate({ server: server.name, source: null, options: { timeout_seconds } }, then)
        }
      />
    </Setting>
  );
}
