import "@fontsource-variable/inter/index.css";
import "@fontsource-variable/jetbrains-mono/index.css";
import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { ErrorBoundary } from "react-error-boundary";
import { followGestures } from "./api/actions";
import { followChanges, queryClient } from "./api/cache";
import { Crashed } from "./shell/Crashed";
import { Shell } from "./shell/Shell";
import { followShortcuts } from "./shell/shortcuts";
import { followTheme } from "./state/preferences";

followTheme();
followShortcuts();
followGestures();

// Listening starts before the first read, so that no change falls between the two.
followChanges().finally(() => {
  createRoot(document.getElementById("root") as HTMLElement).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <ErrorBoundary FallbackComponent={Crashed}>
          <Shell />
        </ErrorBoundary>
      </QueryClientProvider>
    </StrictMode>,
  );
});
