import { ScrollText } from "lucide-react";
import type { LogLine, ServerView } from "../../api/generated";
import { useRead } from "../../api/hooks";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Log } from "../../components/Log";
import { AllowButton } from "./confinement/AllowDialog";

type Props = { server: ServerView; onAllow: (destination: string) => void };

export function LogsTab({ server, onAllow }: Props) {
  const logs = useRead("server_logs", { server: server.name });

  // Only the sandbox's lines count, since the server can print anything.
  function allowFor({ source, text }: LogLine) {
    if (source !== "sandbox" || server.refused.length === 0) return null;
    const words = text.split(/[.,:]?(?:\s|$)/);
    const refused = server.refused.find(({ destination }) => words.includes(destination));
    return refused && <AllowButton destination={refused.destination} onAsk={onAllow} />;
  }

  return (
    <Loaded query={logs}>
      {(lines) =>
        lines.length > 0 ? (
          <Log label="Server log" lines={lines} actionFor={allowFor} />
        ) : (
          <Empty icon={ScrollText} title="Nothing printed yet">
            What the server writes to stderr shows here while it runs.
          </Empty>
        )
      }
    </Loaded>
  );
}
