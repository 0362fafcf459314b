import { Play } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { startServer } from "../../state/startFailures";
import styles from "./Server.module.css";

/** For a server that has listed nothing yet, as after an import. */
export function StartServer({ server }: { server: ServerView }) {
  const { name, state, command_line, endpoint_url } = server;
  const action = (
    <Button variant="primary" icon={Play} busy={state !== "stopped"} onClick={() => startServer(server)}>
      {state === "stopped" ? `Start ${name}` : "Starting…"}
    </Button>
  );
  return (
    <Empty icon={Play} title="Start it to see its tools" action={action}>
      They stay hidden from buyers until you price them.
      <code className={styles.launches}>{command_line ?? endpoint_url}</code>
    </Empty>
  );
}
