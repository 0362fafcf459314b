import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  server: { port: 5173, strictPort: true, fs: { allow: [".", "../icons"] } },
  // The content security policy refuses fonts that are inlined as data URLs.
  build: { assetsInlineLimit: 0 },
});
