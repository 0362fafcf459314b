import { ScrollText } from "lucide-react";
import type { ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Log } from "../../components/Log";

export function LogsTab({ server }: { server: ServerView }) {
  const logs = useRead("server_logs", { server: server.name });
  return (
    <Loaded query={logs}>
      {(lines) =>
        lines.length > 0 ? (
          <Log label="Server log" lines={lines} />
        ) : (
          <Empty icon={ScrollText} title="Nothing printed yet">
            What the server writes to stderr shows here while it runs.
          </Empty>
        )
      }
    </Loaded>
  );
}
