import { Terminal } from "lucide-react";
import { useState } from "react";
import type { Isolation } from "../../api/generated";
import { Field, Select, TextInput } from "../../components/Field";
import { isolationsFor } from "../../components/launch/isolations";
import { Extra, LaunchFields } from "../../components/launch/LaunchFields";
import { useLaunch } from "../../components/launch/useLaunch";
import { WayIn } from "./WayIn";

export function CommandCard({ primary }: { primary: boolean }) {
  const launch = useLaunch();
  const [typedName, setTypedName] = useState<string>();
  const [picked, setPicked] = useState<Isolation>();
  const name = typedName ?? launch.parsed?.suggested_name ?? "";
  const isolations = isolationsFor(launch.isRemote);
  const isolation = isolations.find(({ value }) => value === picked);
  return (
    <WayIn
      icon={Terminal}
      title="Paste a command or URL"
      about="Whatever starts your server today, or the URL where it already runs."
      action="Add server"
      primary={primary}
      name={name.trim()}
      source={launch.source}
      options={{ isolation: isolation?.value }}
      patience={launch.isRemote ? undefined : "Waiting for its tools. A first run of npx or uvx can take a minute."}
    >
      <LaunchFields launch={launch} extras={!isolation && <Extra onClick={() => setPicked("shared")}>Isolation</Extra>}>
        {isolation && (
          <Field label="Isolation" hint={isolation.about}>
            {(control) => (
              <Select {...control} autoFocus options={isolations} value={isolation.value} onPick={setPicked} />
            )}
          </Field>
        )}
      </LaunchFields>
      {launch.line.trim() !== "" && (
        <Field label="Name" hint="It becomes part of the server's URL.">
          {(control) => <TextInput {...control} mono value={name} onText={setTypedName} />}
        </Field>
      )}
    </WayIn>
  );
}
