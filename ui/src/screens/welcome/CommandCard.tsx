import { Terminal } from "lucide-react";
import { useState } from "react";
import { Field, TextInput } from "../../components/Field";
import { LaunchFields } from "../../components/launch/LaunchFields";
import { useLaunch } from "../../components/launch/useLaunch";
import { WayIn } from "./WayIn";

export function CommandCard({ primary }: { primary: boolean }) {
  const launch = useLaunch();
  const [typedName, setTypedName] = useState<string>();
  const name = typedName ?? launch.parsed?.suggested_name ?? "";
  return (
    <WayIn
      icon={Terminal}
      title="Paste a command"
      about="Whatever starts your server today, just as you type it."
      action="Add server"
      primary={primary}
      name={name.trim()}
      source={launch.source}
      patience="Waiting for its tools. A first run of npx or uvx can take a minute."
    >
      <LaunchFields launch={launch} />
      {launch.line.trim() !== "" && (
        <Field label="Name" hint="It becomes part of the server's URL.">
          {(control) => <TextInput {...control} mono value={name} onText={setTypedName} />}
        </Field>
      )}
    </WayIn>
  );
}
