import type { Forwarding } from "../../../api/generated";
import { Choice, Question } from "../../../components/Choice";

const WAYS: { value: Forwarding; title: string; about: string }[] = [
  {
    value: "none",
    title: "It does not, or I am not sure",
    about:
      "Everyone who has never paid counts as one caller. They share one free allowance and one set of limits, so one of them can use it all up.",
  },
  { value: "cloudflare", title: "Cloudflare", about: "Callers are told apart by CF-Connecting-IP." },
  {
    value: "forwarded_for",
    title: "X-Forwarded-For",
    about:
      "Callers are told apart by this header's last value. ngrok, Tailscale Funnel and Caddy set it, and so does nginx once it is told to.",
  },
];

export function ForwardingChoice({ value, onPick }: { value: Forwarding; onPick: (value: Forwarding) => void }) {
  return (
    <Question text="How does your proxy pass on a caller's address?">
      {WAYS.map((way) => (
        <Choice
          key={way.value}
          group="forwarding"
          title={way.title}
          checked={way.value === value}
          onPick={() => onPick(way.value)}
        >
          {way.about}
        </Choice>
      ))}
      {value !== "none" && (
        <small>If your proxy does not set this header, callers can forge it to get more free calls.</small>
      )}
    </Question>
  );
}
