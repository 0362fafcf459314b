import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { Setting } from "../../../components/Setting";
import { Switch } from "../../../components/Switch";

export function LogsSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  return (
    <Setting
      title="Log messages"
      about="A caller can ask for what the server logs during its call. Secrets are masked."
    >
      <Row>
        <Switch
          label="Share log messages"
          on={server.shares_logs}
          onToggle={(on) => update.mutate({ server: server.name, source: null, options: { share_logs: on } })}
        />
        {server.shares_logs ? "Callers who ask get them" : "Only you see them"}
      </Row>
      <ErrorNotice error={update.error} />
    </Setting>
  );
}
