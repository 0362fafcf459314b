import { KeyRound } from "lucide-react";
import { useState } from "react";
import type { ServerView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";
import { Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { Setting } from "../../../components/Setting";
import { Switch } from "../../../components/Switch";
import { showLedger } from "../../../state/preferences";
import { navigate } from "../../../state/route";
import { IssueKey } from "../../buyers/keys/IssueKey";

export function PrivateSetting({ server }: { server: ServerView }) {
  const update = useCommand("server_update");
  const [issuing, setIssuing] = useState(false);

  function showBuyers() {
    showLedger(server.mode);
    navigate({ screen: "buyers" });
  }

  return (
    <Setting
      title="Private"
      about="A private server answers only keys that you issued for it. Strangers see no tools and no storefront."
    >
      <Row>
        <Switch
          label="Private"
          on={server.private}
          onToggle={(on) => update.mutate({ server: server.name, source: null, options: { private: on } })}
        />
        {server.private ? "Only keys that you issued" : "Anyone who can reach it may buy"}
      </Row>
      {server.private && (
        <Row>
          <Button icon={KeyRound} onClick={() => setIssuing(true)}>
            Issue a key
          </Button>
          <Button onClick={showBuyers}>See buyers and their keys</Button>
        </Row>
      )}
      <ErrorNotice error={update.error} />
      {issuing && <IssueKey mode={server.mode} server={server.name} onClose={() => setIssuing(false)} />}
    </Setting>
  );
}
