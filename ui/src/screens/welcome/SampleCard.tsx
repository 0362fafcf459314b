import { PackageOpen } from "lucide-react";
import { useState } from "react";
import type { SampleView, ServerView } from "../../api/generated";
import { Choice } from "../../components/Choice";
import { ErrorNotice } from "../../components/Notice";
import { useAddServer } from "./useAddServer";
import { WayIn } from "./WayIn";

export function SampleCard({ samples, servers }: { samples: SampleView[]; servers: ServerView[] }) {
  const [sample, setSample] = useState(samples[0]?.name ?? "");
  const { add, isPending, error } = useAddServer();
  return (
    <WayIn
      icon={PackageOpen}
      title="Try a sample server"
      about="Built in, with nothing to install and nothing to configure."
      badge="Quickest"
      action={`Start the ${sample} sample`}
      primary={servers.length === 0}
      busy={isPending}
      onSubmit={() => add({ name: untakenName(sample, servers), source: { type: "sample", sample }, options: {} })}
    >
      {samples.map(({ name, description }) => (
        <Choice
          key={name}
          group="sample"
          title={<code>{name}</code>}
          checked={name === sample}
          onPick={() => setSample(name)}
        >
          {description}
        </Choice>
      ))}
      <ErrorNotice error={error} />
    </WayIn>
  );
}

function untakenName(sample: string, servers: ServerView[]): string {
  const taken = new Set(servers.map((server) => server.name));
  let name = sample;
  for (let copy = 2; taken.has(name); copy++) name = `${sample}-${copy}`;
  return name;
}
